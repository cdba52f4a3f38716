"""How an object is found, in one camera or in all."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, get_args

from aptui.core.errors import AptuiError
from aptui.core.project.settings import changed
from aptui.core.setup.objects import change_appearance, object_called, replace_object
from aptui.core.vision.blobs import Fill
from aptui.core.vision.classifiers import Classifier
from aptui.core.vision.objects import BlobFeature, Limit, MotionFilter
from aptui.core.vision.spaces import ColourSpace
from aptui.screens.settings import Setting

if TYPE_CHECKING:
    from aptui.core.session import Session

_ALL = "all cameras"
_TOLERANCES = (0.25, 0.5, 0.7, 0.85, 1.0, 1.2, 1.5, 2.0, 3.0, 5.0)
_NUMBER = r"([0-9]{1,9}(?:\.[0-9]+)?|\.[0-9]+)?"
_FEATURES = {
    "area": "square pixels",
    "x": "pixels from the left",
    "y": "pixels from the top",
    "width": "pixels",
    "height": "pixels",
    "elongation": "the long axis over the short one",
    "solidity": "1 for an ellipse, less for anything else",
    "speed": "pixels a second",
}
_HELP = {
    "tolerance": "Raise it if the mask misses part of the object. Lower it if other things show.",
    "space": "Normalised rg, YCbCr, HSV, HSL or Hunter Lab. rg minds shadows the least.",
    "classifier": "How a colour is judged. contrast also learns what the rest of the picture looks like.",
    "adapt": "Let the colours follow slow changes in the light.",
    "fill": "Fill a blob's holes, such as highlights; or take its convex hull.",
    "motion": "Predicts where to look, in every camera: a mixture of Kalman filters, a single one, or particles.",
}


class ObjectSettings:
    """Call it for the present settings. With all cameras chosen, the first one's values are shown."""

    def __init__(self, session: "Session", name: str, camera_names: Sequence[str]) -> None:
        self._session, self._name = session, name
        self._count = len(object_called(session, name).appearances)
        names = [*camera_names, *[""] * self._count][: self._count]
        self._choices = [_ALL, *(f"{number} {name}".strip() for number, name in enumerate(names, 1))]
        self._chosen = _ALL

    def __call__(self) -> list[Setting]:
        thing = object_called(self._session, self._name)
        own = thing.appearances[self._cameras()[0]]

        def choice(title: str, field: str, choices: Sequence[Any] = (), advanced: bool = False) -> Setting:
            return Setting(title, getattr(own, field), self._setter(field), _HELP[field], choices, advanced)

        about_cameras = "Which cameras the settings below are changed for."
        limits = {limit.feature: _range_text(limit) for limit in own.limits}
        return [
            Setting("For", self._chosen, partial(setattr, self, "_chosen"), about_cameras, self._choices),
            choice("Tolerance", "tolerance", _TOLERANCES),
            choice("Colour space", "space", get_args(ColourSpace)),
            choice("Classifier", "classifier", get_args(Classifier)),
            Setting("Motion filter", thing.motion, self._set_motion, _HELP["motion"], get_args(MotionFilter)),
            choice("Follow the light", "adapt", advanced=True),
            choice("Fill", "fill", get_args(Fill), advanced=True),
            *(
                Setting(
                    f"Blob {feature}",
                    limits.get(feature),
                    partial(self._set_limit, feature),
                    f"Ignore blobs outside LEAST..MOST ({_FEATURES[feature]}). Either may be left out.",
                    advanced=True,
                    unset="any",
                )
                for feature in get_args(BlobFeature)
            ),
        ]

    def _cameras(self) -> Sequence[int]:
        return range(self._count) if self._chosen == _ALL else [self._choices.index(self._chosen) - 1]

    def _setter(self, field: str) -> Callable[[Any], None]:
        return lambda value: change_appearance(self._session, self._name, self._cameras(), lambda _: {field: value})

    def _set_motion(self, motion: MotionFilter) -> None:
        thing = changed(object_called(self._session, self._name), motion=motion)
        replace_object(self._session, self._name, thing, f"the change to {self._name}")

    def _set_limit(self, feature: BlobFeature, text: str | None) -> None:
        new = [_limit(feature, text)] if text and text != "any" else []
        change_appearance(
            self._session,
            self._name,
            self._cameras(),
            lambda own: {"limits": [*(limit for limit in own.limits if limit.feature != feature), *new]},
        )


def _range_text(limit: Limit) -> str:
    return "..".join("" if end is None else f"{end:.10g}" for end in (limit.least, limit.most))


def _limit(feature: BlobFeature, text: str) -> Limit:
    ends = re.fullmatch(rf"{_NUMBER} *(?:\.\.|to) *{_NUMBER}", text)
    least, most = (float(end) if end else None for end in ends.groups()) if ends else (None, None)
    if (least is None and most is None) or (least is not None and most is not None and least > most):
        raise AptuiError("Give the least and then the most, as in 50..400, 50.. or ..400.")
    return Limit(feature=feature, least=least, most=most)
