"""A board on a page, at true size, as PDF or SVG."""

from pathlib import Path

import numpy as np

from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath, write_text
from aptui.core.geometry.boards.board import METRES, Board

PAPERS = {
    "a4": (297.0, 210.0), "letter": (279.4, 215.9), "a3": (420.0, 297.0), "a2": (594.0, 420.0),
    "a1": (841.0, 594.0), "a0": (1189.0, 841.0),
}  # fmt: skip
"""Width and height in millimetres, held sideways."""

Rectangle = tuple[float, float, float, float]
"""Left, top, width and height in millimetres."""

_MARGIN = 14.0
"""Millimetres of white, which detection needs. The caption lies at its outer edge."""

_CELLS = 18
"""Across a square, so that each bit of a marker is a whole number of them."""

_CAPTION_HEIGHT = 2.8
_POINTS_PER_MM = 72 / 25.4


def board_options(board: Board) -> str:
    return f"--board {board} --square {_side(board):g}mm"


def _side(board: Board) -> float:
    if board.unit not in METRES:
        raise AptuiError(f"A square of {board.square:g} has no unit. Give one, as in {board.square:g}mm.")
    return board.square * METRES[board.unit] * 1000


def write_board(board: Board, path: AnyPath, paper: str = "a4") -> None:
    """Write one page with the board in its middle, a 100 mm line to check the print by, and the options to use."""
    draw = {".pdf": _pdf, ".svg": _svg}.get(Path(path).suffix.lower())
    if draw is None:
        raise AptuiError(f"Cannot write a board to {path}. End the name with .pdf or .svg, which keep their size.")
    (width, height), side = PAPERS[paper], _side(board)
    largest = min((width - 2 * _MARGIN) / (board.columns + 1), (height - 2 * _MARGIN) / (board.rows + 1))
    if side > largest + 1e-9:
        raise AptuiError(
            f"A {board} board of {side:g} mm squares does not fit on {paper.title()}. "
            f"Use squares of up to {int(largest)}mm, or larger paper."
        )
    dark = board.picture(_CELLS)[_CELLS:-_CELLS, _CELLS:-_CELLS] == 0
    cell = side / _CELLS
    left, top = (width - dark.shape[1] * cell) / 2, (height - dark.shape[0] * cell) / 2
    # Equal rows of cells make one band, and each dark run in a band one rectangle.
    bands = np.flatnonzero(np.r_[True, (dark[1:] != dark[:-1]).any(axis=1), True])
    rectangles = [
        (left + start * cell, top + row * cell, (end - start) * cell, rows * cell)
        for row, rows in zip(bands[:-1], np.diff(bands), strict=True)
        for start, end in np.flatnonzero(np.diff(dark[row], prepend=False, append=False)).reshape(-1, 2)
    ]
    baseline = height - 6
    rectangles += [(_MARGIN, baseline - 0.3, 100, 0.3), *((_MARGIN + x, baseline - 2, 0.3, 2) for x in (0, 99.7))]
    caption = f"100 mm.  aptui {board_options(board)}.  World: centre, X right, Y up."
    write_text(path, draw(width, height, rectangles, caption, _MARGIN + 103, baseline))


def _svg(width: float, height: float, rectangles: list[Rectangle], caption: str, x: float, y: float) -> str:
    outline = "".join(f"M{left:.3f} {top:.3f}h{w:.3f}v{h:.3f}h{-w:.3f}z" for left, top, w, h in rectangles)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}mm" height="{height}mm" '
        f'viewBox="0 0 {width} {height}">\n'
        f'<rect width="{width}" height="{height}" fill="white"/>\n<path d="{outline}"/>\n'
        f'<text x="{x}" y="{y}" font-family="sans-serif" font-size="{_CAPTION_HEIGHT}">{caption}</text>\n</svg>\n'
    )


def _pdf(width: float, height: float, rectangles: list[Rectangle], caption: str, x: float, y: float) -> str:
    outline = "".join(f"{left:.3f} {height - top - h:.3f} {w:.3f} {h:.3f} re\n" for left, top, w, h in rectangles)
    drawing = (
        f"{_POINTS_PER_MM:.7f} 0 0 {_POINTS_PER_MM:.7f} 0 0 cm\n{outline}f\n"
        f"BT /F {_CAPTION_HEIGHT} Tf {x} {height - y:.3f} Td ({caption}) Tj ET"
    )
    objects = [
        "<< /Type /Catalog /Pages 2 0 R /ViewerPreferences << /PrintScaling /None >> >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 {width * _POINTS_PER_MM:.3f} {height * _POINTS_PER_MM:.3f}] "
        "/Contents 4 0 R /Resources << /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>",
        f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
    ]
    text, table = "%PDF-1.6\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(objects) + 1
    return f"{text}xref\n0 {size}\n{table}trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(text)}\n%%EOF\n"
