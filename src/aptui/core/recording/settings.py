"""What a user may tell the recorder. Every default is found from the data."""

import math
import re
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat

from aptui.core.arrays import Bools, Floats
from aptui.core.errors import AptuiError

CutAt = Literal["auto", "rests", "appearances", "home"]
MOST_ZONES = 200  # three for each square of a chessboard


class Trigger(NamedTuple):
    """A condition on one feature, written as `z > 0.05`."""

    feature: str
    above: bool
    level: float

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"([^<>]+)([<>])=?\s*([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?)", text.strip())
        if not match or not math.isfinite(level := float(match[3].replace(",", "."))):
            raise ValueError("write a feature, < or >, and a number, such as 'z > 0.05'")
        return cls(match[1].strip(), match[2] == ">", level)

    def holds(self, values: Floats) -> Bools:
        return values > self.level if self.above else values < self.level


def _checked_trigger(text: str) -> str:
    Trigger.parse(text)
    return text


TriggerText = Annotated[str, AfterValidator(_checked_trigger)]


class Zone(BaseModel):
    """A ball, or in two dimensions a disk, in the track's own frame and unit."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    centre: tuple[FiniteFloat, ...] = Field(min_length=2, max_length=3)
    radius: FiniteFloat = Field(gt=0)

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            *centre, radius = (float(word) for word in text.split(","))
            return cls(centre=tuple(centre), radius=radius)
        except ValueError as error:
            raise AptuiError(f"'{text}' is not a zone. Write X,Y,RADIUS or X,Y,Z,RADIUS.") from error

    def __str__(self) -> str:
        decimals = max(0, 2 - math.floor(math.log10(self.radius)))
        return ",".join(f"{number:.{decimals}f}" for number in (*self.centre, self.radius))

    def distance(self, positions: Floats) -> Floats:
        """From the centre. A disk ignores the height of 3D positions."""
        if len(self.centre) > positions.shape[-1]:
            raise AptuiError(f"The zone {self} is 3D but the track is 2D. Write the zone as X,Y,RADIUS.")
        return np.asarray(np.linalg.norm(positions[..., : len(self.centre)] - self.centre, axis=-1))

    def contains(self, position: Floats) -> bool:
        return bool(self.distance(position) <= self.radius)


class RecorderSettings(BaseModel):
    """How a track is cut into takes. Times are in seconds."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    cut_at: CutAt = "auto"
    pause: FiniteFloat = Field(0.8, ge=0, description="A shorter rest is a hesitation, and does not end a take.")
    start: TriggerText | None = Field(None, description="Starts a take, in place of the object's speed.")
    stop: TriggerText | None = Field(None, description="Ends a take once it has held for the pause.")
    shortest: FiniteFloat = Field(0.0, ge=0, description="A shorter take is set aside.")
    longest: FiniteFloat | None = Field(None, gt=0, description="A take ends here, and its remainder is set aside.")
    wait: FiniteFloat = Field(0.0, ge=0, description="A take that starts sooner after the last one is set aside.")
    zones: tuple[Zone, ...] = Field(
        (), max_length=MOST_ZONES, description="Where takes begin: the start zones, or the home."
    )
    heading: tuple[FiniteFloat, ...] | None = Field(
        None, min_length=2, max_length=3, description="The way that takes go, if they begin in no fixed place."
    )
    keep_returns: bool = Field(False, description="Keep return trips, and takes that begin outside the zones.")
