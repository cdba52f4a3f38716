"""How a source is named and set up."""

import re

from pydantic import BaseModel, ConfigDict, Field, PositiveInt


class SourceSettings(BaseModel):
    """Where frames come from: a camera's number or device path, a stream's URL, a video file or an image folder.

    A camera is asked for 1280x720 at 30 a second, with automatic exposure and white balance. `exposure` is in
    milliseconds and `white_balance` in kelvin. `rate` also gives a recording even times in place of its own.
    `name` replaces the name that is matched with a rig's cameras.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    location: str = Field(pattern=r"^[^\x00]+$")
    name: str | None = None
    size: tuple[PositiveInt, PositiveInt] | None = None
    rate: float | None = Field(default=None, gt=0)
    exposure: float | None = Field(default=None, gt=0, le=10_000)
    white_balance: int | None = Field(default=None, gt=0, le=100_000)

    @property
    def is_stream(self) -> bool:
        return bool(re.match(r"[A-Za-z][A-Za-z0-9+]+://", self.location))

    @property
    def is_camera(self) -> bool:
        return self.location.isdecimal() or self.location.startswith(("/dev/video", "/dev/v4l/"))

    @property
    def live(self) -> bool:
        """Whether the location is a camera or a stream, and so not a path to resolve against a folder."""
        return self.is_stream or self.is_camera
