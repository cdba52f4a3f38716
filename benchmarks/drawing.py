"""CPU time to lay out graphs, against Graphviz, and to draw plots and previews."""

import asyncio
import resource
import subprocess

import cv2
import numpy as np
from textual.app import App

from aptui.core.capture.frame import Frame
from aptui.core.drawing.graph import draw_grammar
from aptui.widgets.plot import Plot
from aptui.widgets.preview import Preview, Spot
from aptui.widgets.shapes import Trails
from benchmarks.timing import cpu_seconds
from tests.core.drawing.grammars import intersection, sprawling


def graphviz_seconds(grammar):
    edges = "".join(f"{a} -> {b} [label={count}];" for (a, b), count in grammar.edges.items())
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(["dot", "-Tplain"], input=f"digraph {{{edges}}}", text=True, capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def report(what, seconds, note=""):
    print(f"{what:40}{seconds * 1000:8.1f} ms  {note}")


async def widgets():
    app, rng = App(), np.random.default_rng(0)
    async with app.run_test(size=(120, 40)) as pilot:
        plot, preview = Plot(), Preview()
        await app.mount(plot)
        await pilot.pause()
        for count in (20, 1000):
            takes = list(rng.normal(size=(count, 150, 3)).cumsum(axis=1))
            plot.show(Trails(takes))
            report(f"plot of {count} takes", cpu_seconds(plot.action_fit))
            report(
                f"a selection over {count} takes", cpu_seconds(lambda: plot.highlight(Trails([rng.random((150, 3))])))
            )
        await plot.remove()
        await app.mount(preview)
        await pilot.pause()
        table = cv2.resize(np.random.default_rng(0).integers(60, 190, (12, 16, 3), np.uint8), (640, 480))
        preview.show(Frame.from_bgr(table), [Spot(320, 240, "disk")])
        report("a whole preview, 120x40", cpu_seconds(preview.on_resize))


def main():
    for grammar in (intersection(), sprawling(200), sprawling(1000)):
        seconds = cpu_seconds(lambda grammar=grammar: draw_grammar(grammar).text())
        report(
            f"graph of {len(grammar.primitives)} primitives", seconds, f"dot: {graphviz_seconds(grammar) * 1000:.0f} ms"
        )
    asyncio.run(widgets())


if __name__ == "__main__":
    main()
