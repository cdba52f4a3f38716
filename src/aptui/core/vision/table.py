"""Any colour space and classifier, compiled to one look-up table over Y, U and V, so that all cost the same."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from aptui.core.arrays import Floats, Image
from aptui.core.capture.frame import YuvEncoding
from aptui.core.vision.classifiers import CHART_CELLS, Chart, Classifier, score_chart
from aptui.core.vision.palette import Palette
from aptui.core.vision.spaces import ColourSpace, chroma

_LUMA_LEVELS, _CHROMA_LEVELS = 32, 128  # dull objects differ from their surroundings by a few steps of chroma
_CHANNELS, _RANGES = [0, 1, 2], [0, 256] * 3


@dataclass(frozen=True, eq=False)
class ColourTable:
    """The score, from 0 to 255, of every colour that frames of one encoding can hold."""

    scores: cv2.Mat
    encoding: YuvEncoding

    @classmethod
    def compile(
        cls,
        inside: Palette,
        outside: Palette,
        encoding: YuvEncoding,
        space: ColourSpace = "rg",
        classifier: Classifier = "contrast",
        tolerance: float = 1.0,
    ) -> Self:
        chart = Chart.around(inside, space, tolerance)
        lumas = np.maximum(_levels(_LUMA_LEVELS) * encoding.to_bgr[1, 0] + encoding.to_bgr[1, 1:] @ [128, 128, 1], 1)
        charted = (255 * score_chart(classifier, chart, inside, outside, lumas, tolerance)).astype(np.float32)
        to_cells = np.add(chart.matrix, [0, 0, chart.half_width]) * (CHART_CELLS - 1) / (2 * chart.half_width)
        scores = np.zeros((_LUMA_LEVELS, _CHROMA_LEVELS, _CHROMA_LEVELS), np.float32)
        # The lowest level stays empty: background subtraction paints with it.
        for level, plane in enumerate(_chroma_of_cells(space, encoding)[1:], 1):
            columns, rows = cv2.split(cv2.transform(plane, to_cells))
            scores[level] = cv2.remap(charted[level], columns, rows, cv2.INTER_LINEAR)
        return cls(cv2.Mat(scores, wrap_channels=False), encoding)  # type: ignore[no-untyped-call]

    def score(self, planes: Sequence[Image]) -> Image:
        """The score of each pixel, given Y, U and V of one shape."""
        return cast(Image, cv2.calcBackProject(planes, _CHANNELS, self.scores, _RANGES, 1))

    def accepted_share(self, palette: Palette) -> float:
        pixels = cv2.transform(palette.colours[None].round().astype(np.uint8), self.encoding.from_bgr)
        return float(palette.shares @ (self.score(cast(list[Image], cv2.split(pixels))).ravel() > 127))


def _levels(count: int) -> Floats:
    return (np.arange(count) + 0.5) * (256 / count) - 0.5


@lru_cache(maxsize=4)
def _chroma_of_cells(space: ColourSpace, encoding: YuvEncoding) -> NDArray[np.float32]:
    """Where each cell of a table lies in the space's plane, shape (luma, U, V, 2)."""
    u, v = np.meshgrid(_levels(_CHROMA_LEVELS), _levels(_CHROMA_LEVELS), indexing="ij")
    dark = (np.dstack([0 * u, u, v, np.ones_like(u)]) @ encoding.to_bgr.T).astype(np.float32)
    gain = float(encoding.to_bgr[1, 0])
    planes = [chroma((dark + float(luma) * gain).clip(0, 255), space) for luma in _levels(_LUMA_LEVELS)]
    return np.array(planes, np.complex64)[..., None].view(np.float32)
