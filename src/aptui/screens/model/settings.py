"""The learner's settings. A change learns again at once."""

from functools import partial
from typing import TYPE_CHECKING, Any, get_args

from aptui.core.errors import AptuiError
from aptui.core.learning.encoding import DERIVATIVES, Space
from aptui.core.learning.learner import METHODS, LearnerSettings, find_learner
from aptui.core.motion import DERIVED_COLUMNS
from aptui.core.project.settings import changed
from aptui.screens.base import AppScreen
from aptui.screens.settings import Setting

if TYPE_CHECKING:
    from aptui.core.session import Session

_SPACE = "world: where a motion happens matters. object: where it starts does not. shape: neither does its size."
_THESIS = {
    "length": ("Gaussian length", "The arc length that one Gaussian covers, in the takes' unit."),
    "tail": ("Shortest tail", "A last piece shorter than this many lengths joins the one before."),
    "divergence": (
        "Merging divergence",
        "Gaussians closer than this symmetric Kullback-Leibler divergence are joined.",
    ),
    "noise": ("Noise", "The least standard deviation of a Gaussian, in lengths."),
    "separate_starts": ("Separate starts", "1: a take's first Gaussian joins only other first ones. 0: any."),
}


def relearn_with(screen: AppScreen, description: str, **fields: Any) -> None:
    """Save some of the learner's settings, and learn with them if there are takes."""
    session = screen.session
    learner = changed(session.project.settings.learner, **fields)
    if learner.partial and learner.space != "world":
        raise AptuiError("Fragments need world space, since they have lost their start. Change the other first.")
    session.update(description, learner=learner)
    if session.project.takes.takes("train"):
        screen.shell.learn()


def learner_settings(screen: AppScreen) -> list[Setting]:
    now = screen.session.project.settings.learner
    objects, columns = _on_offer(screen.session)

    def save(field: str, value: Any) -> None:
        value = LearnerSettings.model_fields[field].default if value is None else value
        relearn_with(screen, "the learner's settings", **{field: value})

    def setting(name: str, field: str, words: str, **more: Any) -> Setting:
        return Setting(name, getattr(now, field), partial(save, field), words, **more)

    def save_features(text: str | None) -> None:
        names = [name.strip() for name in (text or "").split(",") if name.strip()]
        if unknown := [name for name in names if name not in (*columns, *DERIVED_COLUMNS)]:
            raise AptuiError(f"The takes have no '{unknown[0]}'. Choose from {', '.join(columns)}.")
        save("features", names)

    def save_method(method: str | None) -> None:
        find_learner(method := method or "default")
        relearn_with(screen, "the learner's method", method=method, parameters={})

    def save_parameter(name: str, text: str | None) -> None:
        from aptui.core.learning.thesis.learner import ThesisParameters

        parameters = {key: value for key, value in {**now.parameters, name: text}.items() if value is not None}
        save("parameters", changed(ThesisParameters(), **parameters).model_dump(include=set(parameters)))

    features = f"What the states see besides the path, with commas between: {', '.join(columns)}."
    method = "The thesis's learner is there for comparison, with its parameters under More."
    own = "A learner of your own, as package.module:name."
    settings = [
        setting("Space", "space", _SPACE, choices=get_args(Space)),
        setting("Detail", "detail", "Above 1 tells closer paths apart; below 1 merges them. C and F change it too."),
        setting("Fragments", "partial", "Learn from and accept takes that begin late or end early."),
        setting("Object", "object", "Whose takes to learn from.", choices=("", *objects), unset="the only one"),
        setting(
            "Relative to", "relative_to", "Learn in this object's frame.", choices=("", *objects), unset="the world"
        ),
        Setting("Method", now.method, save_method, method, tuple(METHODS)),
        Setting("Features", ", ".join(now.features), save_features, features, advanced=True, unset="none"),
        Setting("Own method", "" if now.method in METHODS else now.method, save_method, own, advanced=True, unset="no"),
    ]
    return settings + [
        Setting(title, now.parameters.get(name), partial(save_parameter, name), words, advanced=True, unset="default")
        for name, (title, words) in _THESIS.items()
        if now.method == "thesis"
    ]


def _on_offer(session: "Session") -> tuple[list[str], list[str]]:
    """The objects that the takes know of, and the features that they could be learned with."""
    takes = session.project.takes.takes("train")
    columns = {name for take in takes for name in take.extras} - set(DERIVED_COLUMNS)
    objects = {take.object for take in takes} | {name.removesuffix(".x") for name in columns if name.endswith(".x")}
    return sorted(objects - {""}), [*DERIVATIVES, *sorted(columns)]
