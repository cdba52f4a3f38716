"""`aptui board`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from aptui.cli.shared.output import show

BoardOption = Annotated[str, typer.Option(metavar="COLUMNSxROWS", help="The board's size in inner corners.")]
SquareOption = Annotated[
    str, typer.Option(metavar="LENGTH", help="A square's side as printed: 25mm, 2.5cm, 1in, or 0.025 for metres.")
]


def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="A .pdf or .svg file.")] = Path("board.pdf"),
    board: BoardOption = "9x6",
    square: SquareOption = "25mm",
    charuco: Annotated[
        bool, typer.Option("--charuco", help="Add markers, so that part of the board is enough.")
    ] = False,
    paper: Annotated[
        Literal["a4", "letter", "a3", "a2", "a1", "a0"], typer.Option(case_sensitive=False, help="The page's size.")
    ] = "a4",
) -> None:
    """Write a calibration board to print at true size.

    \b
    aptui board -o board.pdf
    aptui board --charuco --square 35mm --paper a3 -o board.pdf
    """
    from dataclasses import replace

    from aptui.core.geometry.boards.board import parse_board
    from aptui.core.geometry.boards.page import board_options, write_board

    pattern = replace(parse_board(board, square), kind="charuco" if charuco else "chessboard")
    write_board(pattern, output, paper)
    show(f"Wrote {output}. Print it at 100%, check the 100 mm line with a ruler, and glue it to something flat.")
    show(f"Then: aptui calibrate SOURCE... {board_options(pattern)} -o rig.toml")
