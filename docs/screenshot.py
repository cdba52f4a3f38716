"""Writes the README's picture: the demo's Evaluation screen in the middle of a take. Run it with `make screenshot`.

Blocks, lines and braille are drawn as shapes, since in a browser's fonts they neither join up nor keep their width.
"""

import asyncio
import os
import sys
import unicodedata
from collections import defaultdict
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.segment import Segment

from aptui.app import AptuiApp
from aptui.screens.shell import DemoChoice

WIDTH, HEIGHT, MARGIN = 9, 18, 10
FONT = 'font-family="DejaVu Sans Mono,Menlo,Liberation Mono,Consolas,monospace" font-size="15"'
BLOCKS = {"█": (0, HEIGHT), "▀": (0, HEIGHT // 2), "▄": (HEIGHT // 2, HEIGHT // 2)}
ARMS = {"LEFT": "h-5", "RIGHT": "h5", "UP": "v-9", "DOWN": "v9", "HORIZONTAL": "m-5 0h10", "VERTICAL": "m0-9v18"}
BRAILLE_DOTS = [(2, 2), (2, 7), (2, 11), (7, 2), (7, 7), (7, 11), (2, 16), (7, 16)]
VERDICTS_SHOWN = 6


def svg(lines: list[list[Segment]], background: str) -> str:
    areas: dict[str, list[list[int]]] = defaultdict(list)
    strokes: dict[tuple[str, float], str] = defaultdict(str)
    words = []

    def fill(colour: str, x: int, y: int, width: int, height: int) -> None:
        boxes = areas[colour]
        if boxes and boxes[-1] == [x - boxes[-1][2], y, boxes[-1][2], height]:
            boxes[-1][2] += width
        else:
            boxes.append([x, y, width, height])

    for row, line in enumerate(lines):
        x, y = MARGIN, MARGIN + row * HEIGHT
        for text, style, _ in Segment.simplify(line):
            ink, paper = (c.get_truecolor().hex if c else background for c in (style.color, style.bgcolor))
            ink, paper = (paper, ink) if style.reverse else (ink, paper)
            word_ends = None
            for character in text:
                name = unicodedata.name(character, "")
                top, height = BLOCKS.get(character, (0, 0))
                if height:
                    fill(ink, x, y + top, WIDTH, height)
                if height < HEIGHT and paper != background:
                    fill(paper, x, y + height - top, WIDTH, HEIGHT - height)
                if name.startswith("BOX DRAWINGS"):
                    arms = "".join(f"M{x + 4} {y + 9}{ARMS[part]}" for part in name.split() if part in ARMS)
                    strokes[ink, 1.2 if "LIGHT" in name else 3] += arms
                elif name.startswith("BRAILLE"):
                    dots = [dot for bit, dot in enumerate(BRAILLE_DOTS) if ord(character) >> bit & 1]
                    strokes[ink, 2.8] += "".join(f"M{x + across} {y + down}h.1" for across, down in dots)
                elif character != " " and not height:
                    if word_ends == x and character.isascii():
                        words[-1][-1] += character
                    else:
                        words.append([x, y + 14, ink, ' font-weight="bold"' * bool(style.bold), character])
                    word_ends = x + WIDTH if character.isascii() else None
                x += WIDTH
    size = f'width="{x + MARGIN}" height="{y + HEIGHT + MARGIN}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {x + MARGIN} {y + HEIGHT + MARGIN}" {FONT}>',
            f'<rect {size} rx="8" fill="{background}"/><g shape-rendering="crispEdges">',
            *(f'<path fill="{colour}" d="{_outlines(boxes)}"/>' for colour, boxes in areas.items()),
            '</g><g fill="none" stroke-linecap="round">',
            *(f'<path stroke="{ink}" stroke-width="{width}" d="{path}"/>' for (ink, width), path in strokes.items()),
            "</g>",
            *(f'<text x="{x}" y="{y}" fill="{ink}"{bold}>{escape(word)}</text>' for x, y, ink, bold, word in words),
            "</svg>\n",
        ]
    )


def _outlines(boxes: list[list[int]]) -> str:
    return "".join(f"M{x} {y}h{width}v{height}h-{width}z" for x, y, width, height in boxes)


def picture(app: AptuiApp) -> str:
    lines = [list(strip) for strip in app.screen._compositor.render_strips()]
    return svg(lines, app.screen.styles.background.hex6.lower())


def is_telling(app: AptuiApp) -> bool:
    """Whether there are some verdicts, and a take is on its third primitive with all well."""
    session = app.session
    if not (session and session.pipeline) or sum(bool(each.evaluation) for each in session.finished) < VERDICTS_SHOWN:
        return False
    beliefs = [state.belief for state in session.pipeline.objects.values() if state.recording_since is not None]
    return any(belief and len(belief.route) == 3 and belief.action and not belief.alarm for belief in beliefs)


async def main(path: Path) -> None:
    app = AptuiApp(DemoChoice("intersection"))
    async with app.run_test(size=(120, 40)) as pilot, asyncio.timeout(300):
        while not (app.session and app.session.model):
            await asyncio.sleep(0.1)
        await pilot.press("5")
        while not is_telling(app):
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.2)
        path.write_text(picture(app), encoding="utf-8")


if __name__ == "__main__":
    with TemporaryDirectory() as no_preferences:
        os.environ |= {"COLORTERM": "truecolor", "XDG_STATE_HOME": no_preferences}
        asyncio.run(main(Path(sys.argv[1])))
