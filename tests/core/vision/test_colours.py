from dataclasses import replace
from typing import get_args

import cv2
import numpy as np
import pytest

from aptui.core.capture.frame import Frame, YuvEncoding
from aptui.core.tracking.causal.tracker import CameraTracker
from aptui.core.vision.classifiers import Classifier
from aptui.core.vision.palette import Palette
from aptui.core.vision.spaces import ColourSpace, chroma
from tests.core.vision.pictures import GREEN, RED, SKIN, disk, follow, paint, sampled

COLOURS = np.random.default_rng(0).uniform(10, 245, (50, 3))


@pytest.mark.parametrize("space", get_args(ColourSpace))
def test_grey_and_black_are_at_the_origin(space):
    assert abs(chroma(np.array([[0.0] * 3, [128] * 3, [255] * 3]), space)).max() < 1e-3


@pytest.mark.parametrize(("space", "code", "channel"), [("hsv", cv2.COLOR_BGR2HSV, 1), ("hsl", cv2.COLOR_BGR2HLS, 2)])
def test_hue_and_saturation_agree_with_opencv(space, code, channel):
    theirs = cv2.cvtColor((COLOURS[None] / 255).astype(np.float32), code)[0]
    assert chroma(COLOURS, space) == pytest.approx(theirs[:, channel] * np.exp(1j * np.radians(theirs[:, 0])), abs=0.01)


def test_hunter_lab_of_pure_red():
    assert 100 * chroma(np.array([[0.0, 0, 255]]), "lab")[0] == pytest.approx(82.7 + 28.4j, abs=0.5)


def test_normalised_rg_ignores_brightness():
    assert chroma(COLOURS / 3, "rg") == pytest.approx(chroma(COLOURS, "rg"), abs=0.01)


def test_a_palette_is_short_and_survives_as_text():
    pixels = np.random.default_rng(0).uniform(0, 255, (5000, 3))
    text = str(Palette.of(pixels))
    assert len(text) < 700
    assert Palette.parse(text).mean == pytest.approx(pixels.mean(axis=0), abs=0.5)


@pytest.mark.parametrize("classifier", get_args(Classifier))
@pytest.mark.parametrize("space", get_args(ColourSpace))
def test_every_choice_finds_all_of_a_red_whose_hue_wraps_round(space, classifier):
    reds = [disk(100 + 80j, (52, 34, 205), 14), disk(100 + 80j, (34, 52, 205), 3)]
    frame = paint([*reds, disk(200 + 80j, SKIN), disk(200 + 160j, GREEN)])
    thing = sampled(frame, 100 + 80j, half=7, space=space, classifier=classifier)
    mask = CameraTracker([thing]).mask(frame, "it") > 0
    assert mask[72:89, 92:109].all()
    assert mask.sum() == pytest.approx(np.pi * 14**2, rel=0.2)


def test_the_default_tells_apart_near_colours_that_the_sample_alone_cannot():
    frame = paint([disk(220 + 120j, (190, 122, 30), 70), disk(60 + 80j, (175, 150, 30))])

    def strays(classifier):
        return CameraTracker([sampled(frame, 60 + 80j, classifier=classifier)]).mask(frame, "it")[:, 100:].sum() / 255

    assert strays("contrast") < 100 < 5000 < min(map(strays, ["thresholds", "histogram", "mahalanobis", "mixture"]))


def test_tolerance_widens_the_colours_accepted():
    first, paler = paint([disk(100 + 80j)]), paint([disk(100 + 80j, (72, 76, 195))])
    areas = [CameraTracker([sampled(first, 100 + 80j, tolerance=t)]).mask(paler, "it").sum() / 255 for t in (0.5, 2)]
    assert areas[0] < 10 < 250 < areas[1]


def test_an_object_learned_in_one_encoding_is_found_in_another():
    frame, encoding = paint([disk(100 + 80j, RED)]), YuvEncoding(0.2126, 0.0722, full_range=True)
    y, u, v = cv2.split(cv2.transform(frame.to_bgr(), encoding.from_bgr))
    other = replace(Frame(0, 0, y, cv2.resize(u, (160, 120)), cv2.resize(v, (160, 120))), encoding=encoding)
    assert abs(follow([other], [sampled(frame, 100 + 80j)])["it"][0] - (100 + 80j)) < 0.3
