import numpy as np
import pytest
from PIL import Image

from aptui.core.formats.takes import write_takes
from aptui.core.learning.learner import learn
from tests.core.formats.samples import forks


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plot")
    learn(forks()).save(folder / "model.json")
    write_takes([*forks(), forks(repeats=5)[-1].select(slice(20))], folder / "takes.csv")
    Image.fromarray(np.full((300, 400, 3), 128, np.uint8)).save(folder / "still.png")
    return folder


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["takes.csv"], "1 invalid"),
        ([], "y (px)"),
        (["takes.csv", "--over", "still.png"], "<image"),
        (["--kind", "graph"], "P3"),
        (["--kind", "matrix"], "From primitive"),
        (["--kind", "states"], "From state"),
        (["takes.csv", "--kind", "confusion"], "named as labelled"),
    ],
)
def test_each_kind_of_figure(run, folder, monkeypatch, arguments, shown):
    monkeypatch.chdir(folder)
    done = run("plot", "model.json", *arguments, "-o", "figure.svg")
    assert done.code == 0, done.err
    assert shown in (folder / "figure.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "figure.gif"], ".png, .svg, .pdf"),
        (["--kind", "confusion", "-o", "figure.png"], "labelled takes"),
        (["--over", "still.png", "-o", "still.png"], "also an input"),
    ],
)
def test_mistakes_are_explained(run, folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    done = run("plot", "model.json", *arguments)
    assert (done.code, message in done.err) == (1, True), done.err
