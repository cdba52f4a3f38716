import pytest

from aptui.core.formats.takes import read_takes
from aptui.core.learning.model import Model
from aptui.core.project.folder import Project
from aptui.widgets.graph_view import GraphView
from tests.screens.driving import answer, pick, shown, until
from tests.screens.model.projects import SIZES, learned, make_project, opened


async def test_learning_keeping_a_take_and_undoing(tmp_path):
    folder = make_project(tmp_path, model=False)
    async with opened(folder, "4", "Press L to learn from 241 training takes", (80, 24)) as (app, pilot):
        await pilot.press("L")
        await until(app, "12 primitives, 12 routes from")
        await until(app, lambda: all(f"{name} " in shown(app) for name in app.session.model.grammar.by_id))

        await pilot.press("t", "t", "t")
        await until(app, "Take stray moves against")
        await pilot.press("space")
        await until(app, "kept by you")
        await until(app, lambda: not app.session.model.outliers)
        await until(app, lambda: not app.jobs)
        await pilot.press("u")
        await until(app, "Take stray moves against")
        await until(app, lambda: app.session.model.outliers and not app.session.project.settings.learner.keep)


async def test_it_says_when_the_training_takes_have_changed(tmp_path):
    async with opened(make_project(tmp_path), "4", "12 routes") as (app, pilot):
        assert "have changed" not in shown(app)
        await pilot.press("3")
        await until(app, "241 train")
        await pilot.press("g", "d", "4")
        await until(app, "have changed: L learns again")


@pytest.mark.parametrize("size", SIZES)
async def test_one_selection_and_names(tmp_path, size):
    async with opened(make_project(tmp_path), "4", "12 routes", size) as (app, pilot):
        graph = app.screen.query_one(GraphView)
        await until(app, lambda: graph.drawing.height)
        await until(app, lambda: (graph.max_scroll_x, graph.max_scroll_y) == (0, 0))
        await pilot.press("down", "e")
        chosen = graph.selected
        assert chosen != "P1"
        await answer(pilot, "[b]reach")
        await until(app, f"{chosen} [b]reach")
        assert app.screen.query_one("#primitives").current == graph.selected == chosen

        await pilot.press("t" if size == (80, 24) else "tab", "g", "down")
        await until(app, lambda: graph.selected == "P2")
        await pilot.press("t", "e")
        await answer(pilot, "fetch")
        await until(app, "fetch  P")
        await pilot.press("t", "t", "down")
        await until(app, "A visit lasts")
        await pilot.press("t")
        await until(app, "z: numbers")
    model = Model.load(Project.open(tmp_path).model_path)
    assert (model.grammar.by_id[chosen].name, model.routes[0].name) == ("[b]reach", "fetch")


async def test_a_planned_motion_is_saved_and_accepted(tmp_path):
    model = learned()
    route = max((each.route for each in model.routes), key=len)
    async with opened(make_project(tmp_path / "project"), "4", "12 routes") as (app, pilot):
        await pilot.press("p")
        for text in (f"{route[0]} ", f"{route[-1]} ", "The shortest"):
            await pick(pilot, text)
        await until(app, f"Plan  {' → '.join(route)}")
        await pilot.press("m")
        await pick(pilot, "the selected route")
        await until(app, "o saves it")
        for title, name in (("The motion", "motion.csv"), ("The graph", "graph.dot")):
            await pilot.press("o")
            await pick(pilot, title)
            await answer(pilot, str(tmp_path / name))
            await until(app, f"Wrote {tmp_path / name}")
    (motion,) = read_takes(tmp_path / "motion.csv")
    assert (model.evaluate(motion).verdict, model.evaluate(motion).route) == ("known", route)
    assert "sd_x" in motion.extras
    assert "digraph" in (tmp_path / "graph.dot").read_text()


async def test_loading_a_model_and_settings_with_no_takes(tmp_path):
    Project.create(tmp_path / "project")
    learned().save(tmp_path / "model.json")
    (tmp_path / "broken.json").write_text("{")
    async with opened(tmp_path / "project", "4", "Record or import", (80, 24), ascii_only=True) as (app, pilot):
        await pilot.press("L")
        await until(app, "No take is marked for training")
        await pilot.press("i")
        await answer(pilot, str(tmp_path / "broken.json"))
        await until(app, "broken.json")
        assert app.session.model is None
        await pilot.press("i")
        await answer(pilot, str(tmp_path / "model.json"))
        await until(app, "12 primitives")

        await pilot.press("F", "F", "C", "s")
        await pick(pilot, "Space")
        await pick(pilot, "Fragments")
        await until(app, "Fragments need world space")
        for text in ("Method", "More...", "Merging divergence"):
            await pick(pilot, text)
        await answer(pilot, "-1")
        await until(app, "divergence is wrong")
        await answer(pilot, "6")
        await until(app, lambda: app.session.project.settings.learner.parameters)
    learner = Project.open(tmp_path / "project").settings.learner
    assert (learner.detail, learner.space, learner.partial) == (1.4, "object", False)
    assert (learner.method, learner.parameters) == ("thesis", {"divergence": 6})
