from aptui.core.learning.learner import learn
from aptui.core.project.folder import Project
from aptui.core.session import Session
from aptui.sim.takes import simulate_takes

NEWER = '{"kind": "aptui model", "format": 2}'


def test_a_model_that_cannot_be_read_is_kept_when_it_is_replaced(tmp_path):
    project, model = Project.create(tmp_path), learn(simulate_takes("chessboard", count=3))
    for _ in range(2):
        project.model_path.write_text(NEWER)
        with Session(project) as session:
            session.set_model(model, "learning")
            assert session.undo() == "learning"
    kept = {path.name: path.read_text() for path in project.model_path.parent.iterdir()}
    assert kept == {"unread-1.json": NEWER, "unread-2.json": NEWER}
