"""What an object looks like in each camera, and the choices about how it is found."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from aptui.core.capture.frame import Frame
from aptui.core.errors import AptuiError
from aptui.core.vision.blobs import Blob, Fill
from aptui.core.vision.classifiers import Classifier
from aptui.core.vision.palette import PALETTE_PATTERN, Palette
from aptui.core.vision.sampling import look_alikes, sample_colours
from aptui.core.vision.spaces import ColourSpace
from aptui.core.vision.table import ColourTable

MotionFilter = Literal["mixture", "velocity", "acceleration", "particles"]
BlobFeature = Literal["x", "y", "width", "height", "area", "elongation", "solidity", "speed"]
PictureFilter = Literal["median", "gaussian", "box", "dilate", "erode"]

_StoredPalette = Annotated[str, Field(pattern=PALETTE_PATTERN)]


class _Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Box(NamedTuple):
    """Whole pixels: the left column, the top row, and how many of each."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def around(cls, blob: Blob) -> "Box":
        return cls(*(round(n) for n in (blob.low.real + 0.5, blob.low.imag + 0.5, blob.extent.real, blob.extent.imag)))

    @property
    def centre(self) -> complex:
        return complex(self.x + (self.width - 1) / 2, self.y + (self.height - 1) / 2)

    def __str__(self) -> str:
        return ",".join(map(str, self))


class Sample(_Settings):
    """A box inside the object, on one frame of a recording."""

    box: Box
    frame: NonNegativeInt = 0


class Limit(_Settings):
    """Blobs whose feature lies outside this range are ignored. Lengths are in pixels and speeds in pixels a second."""

    feature: BlobFeature
    least: float | None = None
    most: float | None = None

    def admits(self, blob: Blob, speed: float) -> bool:
        """`speed` is NaN, which passes, for a blob with no earlier position."""
        value = {
            "x": blob.centre.real,
            "y": blob.centre.imag,
            "width": blob.extent.real,
            "height": blob.extent.imag,
            "area": blob.area,
            "elongation": blob.elongation,
            "solidity": blob.solidity,
            "speed": speed,
        }[self.feature]
        return not ((self.least is not None and value < self.least) or (self.most is not None and value > self.most))

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.least is not None and self.most is not None and self.least > self.most:
            raise ValueError(f"the least {self.feature} is above the most")
        return self


class LearnedColours(_Settings):
    """All that is kept of the sampled frames: palettes of the object and of the rest, the object's area, and where
    else its colour was in the latest of them."""

    inside: _StoredPalette
    outside: _StoredPalette
    area: float = Field(ge=0.1, le=1e9)
    picture: tuple[PositiveInt, PositiveInt]
    look_alikes: tuple[Box, ...] = ()
    sample_count: int = Field(default=1, ge=1)


class Appearance(_Settings):
    """One object in one camera. It needs `colours`, or `samples` from which a recording can supply them.

    `tolerance` widens (above 1) or narrows the range of colours accepted; `adapt` lets it follow the light.
    """

    samples: tuple[Sample, ...] = ()
    colours: LearnedColours | None = None
    space: ColourSpace = "rg"
    classifier: Classifier = "contrast"
    tolerance: float = Field(default=1.0, ge=0.1, le=10)
    fill: Fill = "holes"
    limits: tuple[Limit, ...] = ()
    adapt: bool = True

    def with_sample(self, frame: Frame, box: Box) -> Self:
        """This appearance after it has also learned from `box` on `frame`."""
        width, height = frame.size
        if box.width < 1 or box.height < 1:
            raise AptuiError(f"The box {box} is empty. Give X,Y,W,H with a width and height of at least 1.")
        if box.x < 0 or box.y < 0 or box.x + box.width > width or box.y + box.height > height:
            raise AptuiError(f"The box {box} reaches outside the {width}x{height} picture. Put it inside the object.")
        inside, outside, area = sample_colours(frame, box)
        count = 1
        if old := self.colours:
            count += old.sample_count
            inside = Palette.parse(old.inside).blend(inside, 1 / count)
            outside = Palette.parse(old.outside).blend(outside, 1 / count, focus=inside.mean)
            area += (1 - 1 / count) * (old.area * width * height / (old.picture[0] * old.picture[1]) - area)
        others = look_alikes(frame, ColourTable.compile(inside, outside, frame.encoding), box.centre, area)
        colours = LearnedColours(
            inside=str(inside),
            outside=str(outside),
            area=round(area, 1),
            picture=frame.size,
            look_alikes=tuple(Box.around(blob) for blob in others),
            sample_count=count,
        )
        sample = Sample(box=box, frame=frame.index)
        samples = self.samples if sample in self.samples else (*self.samples, sample)
        return self.model_copy(update={"samples": samples, "colours": colours})


class ColouredObject(_Settings):
    """A named coloured thing, with one appearance for each camera, in the cameras' order."""

    name: str = Field(min_length=1)
    appearances: tuple[Appearance, ...] = Field(min_length=1)
    motion: MotionFilter = "mixture"

    @classmethod
    def from_boxes(cls, name: str, boxes: Sequence[Box], frame: int = 0) -> Self:
        """An object known only by one box for each camera. `detect` learns its colours from the recording."""
        return cls(name=name, appearances=tuple(Appearance(samples=(Sample(box=box, frame=frame),)) for box in boxes))

    def appearance(self, camera_index: int) -> Appearance:
        if camera_index >= len(self.appearances):
            missing = len(self.appearances) + 1
            raise AptuiError(f"The object {self.name} has no sample for camera {missing}. Give one for each camera.")
        return self.appearances[camera_index]

    def with_appearance(self, camera_index: int, appearance: Appearance) -> Self:
        """Replace one camera's appearance, or add that of the next camera."""
        appearances = (*self.appearances[:camera_index], appearance, *self.appearances[camera_index + 1 :])
        return self.model_copy(update={"appearances": appearances})


class ViewSettings(_Settings):
    """How one camera's pictures are treated before any object is looked for.

    `filters` apply in order, each `filter_size` pixels across. With `background`, only pixels that differ from a
    running Gaussian average by `background_gate` standard deviations can belong to an object; it forgets over
    `background_seconds`. `undistort` straightens previews only, since detections are in the camera's own pixels.
    """

    filters: tuple[PictureFilter, ...] = ()
    filter_size: Literal[3, 5, 7, 9] = 3
    background: bool = False
    background_gate: PositiveFloat = 3.0
    background_seconds: PositiveFloat = 3.0
    undistort: bool = False


def learn_object(name: str, views: Sequence[tuple[Frame, Box]]) -> ColouredObject:
    """Learn an object from one frame, and a box inside the object, for each camera."""
    return ColouredObject(name=name, appearances=tuple(Appearance().with_sample(frame, box) for frame, box in views))


def add_sample(thing: ColouredObject, camera_index: int, frame: Frame, box: Box) -> ColouredObject:
    """The object after one camera has also learned from `box` on `frame`, say in other light."""
    known = Appearance() if camera_index == len(thing.appearances) else thing.appearance(camera_index)
    return thing.with_appearance(camera_index, known.with_sample(frame, box))
