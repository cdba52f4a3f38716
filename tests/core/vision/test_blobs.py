import cv2
import numpy as np
import pytest

from aptui.core.vision.blobs import find_blobs
from aptui.core.vision.outline import Edge, Outline
from aptui.core.vision.patches import Window

WINDOW = Window(100, 200, 60, 60, 2)
CENTRE = WINDOW.origin + 60 + 60j


def ellipse(axes=(20, 20), angle=0):
    large = cv2.ellipse(np.zeros((540, 540), np.uint8), (274, 274), [9 * n for n in axes], angle, 0, 360, 255, -1)
    return cv2.resize(large, (60, 60), interpolation=cv2.INTER_AREA)


def test_features_of_an_ellipse():
    [blob] = find_blobs(ellipse((20, 10), 30), WINDOW, 1)
    assert blob.centre == pytest.approx(CENTRE, abs=0.05)
    assert blob.area == pytest.approx(np.pi * 40 * 20, rel=0.02)
    assert (blob.elongation, blob.solidity, blob.skew) == pytest.approx((2, 1, 0), abs=0.02)


@pytest.mark.parametrize(("fill", "hole", "notch"), [("none", 0, 0), ("holes", 1, 0), ("hull", 1, 1)])
def test_filling(fill, hole, notch):
    scores = ellipse()
    whole = scores.sum() / 255 * 4
    scores[24:32, 20:28] = scores[28:32, 41:] = 0
    [blob] = find_blobs(scores, WINDOW, 1, fill)
    assert blob.area == pytest.approx(whole - 256 * (1 - hole) - 152 * (1 - notch), rel=0.012)


def test_small_regions_are_left_out():
    scores = ellipse()
    scores[1:3, 1:3] = 255
    assert [len(find_blobs(scores, WINDOW, least)) for least in (10, 20)] == [2, 1]


@pytest.mark.parametrize("hidden", [20, 30, 38])
def test_an_outline_finds_the_centre_of_a_cut_ellipse(hidden):
    scores = ellipse((20, 14), 40)
    [whole] = find_blobs(scores, WINDOW, 1)
    scores[:, :hidden] = 0
    [part] = find_blobs(scores, WINDOW, 1)
    fit = Outline.of(whole.spread, whole.area).fit(Edge.of([part]), CENTRE + 6 - 4j, 10, 0.02)
    assert abs(fit.centre - CENTRE) < 0.6 < 2 < abs(part.centre - CENTRE)
    assert part.skew > 0.1
