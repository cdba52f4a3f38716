import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aptui.core.capture.frame import Frame
from aptui.core.errors import AptuiError, Cancelled
from aptui.core.tracking.causal import tracker as tracker_module
from aptui.core.tracking.causal.tracker import CameraTracker, detect
from aptui.core.vision.objects import Appearance, Box, ColouredObject, Limit, learn_object
from tests.core.vision.pictures import BLUE, GREEN, RED, SKIN, Film, box_at, disk, follow, paint, sampled

LINE = np.linspace(40 + 60j, 280 + 170j, 40)


def film(*paths, colours=(RED,) * 4, under=(), over=()):
    """A disk on each path, absent where the path is NaN."""
    return [
        paint([*under, *(disk(at, c) for at, c in zip(now, colours, strict=False) if np.isfinite(at)), *over], index)
        for index, now in enumerate(zip(*paths, strict=True))
    ]


def errors(frames, path, **choices):
    return abs(follow(frames, [sampled(frames[0], path[0], **choices)])["it"] - path)


@pytest.mark.parametrize("colour", [RED, (60, 30, 200), GREEN, BLUE, (40, 210, 220), (245, 245, 245), (28, 26, 25)])
def test_centres_are_sub_pixel_for_any_colour(colour):
    assert errors(film(LINE, colours=[colour]), LINE).max() < 0.4


@pytest.mark.parametrize("radius", [3, 6, 25, 45])
def test_objects_of_any_size_are_followed(radius):
    path = np.linspace(70 + 70j, 250 + 170j, 25)
    frames = [paint([disk(at, radius=radius)], index) for index, at in enumerate(path)]
    assert errors(frames, path, half=1).max() < 0.5


def test_sigma_is_small_and_covers_the_error():
    frames = film(LINE)
    found = follow(frames, [sampled(frames[0], LINE[0])])
    assert (abs(found["it"] - LINE) < 3 * found["it sigma"]).all()
    assert found["it sigma"].max() < 0.15


def test_several_colours_cross_each_other():
    paths = {"red": LINE, "green": LINE[::-1] + 8j, "blue": LINE.conj() + 222j}
    frames = film(*paths.values(), colours=(RED, GREEN, BLUE))
    found = follow(frames, [sampled(frames[0], path[0], name) for name, path in paths.items()])
    for name, path in paths.items():
        assert np.nanmax(abs(found[name] - path) - 3 * found[f"{name} sigma"]) < 0.5
        assert np.mean(abs(found[name] - path) < 1) > 0.9


@pytest.mark.parametrize("away", [0, 3, 30])
def test_nothing_is_invented_while_away_and_it_is_found_at_once_elsewhere(away):
    path = np.concatenate([LINE[:10], np.full(away, np.nan), LINE[:29:-1]])
    missed = errors(film(path, under=[disk(150 + 40j, SKIN, 25)]), path)
    assert np.isnan(missed[10 : 10 + away]).all()
    assert missed[10 + away :].max() < 0.4


@pytest.mark.parametrize("radius", [5, 20])
def test_it_is_found_again_nearer_or_further(radius):
    frames = [paint([disk(60 + 60j)]), *(paint([], index) for index in range(1, 30))]
    frames += [paint([disk(200 + 150j, radius=radius)], index) for index in (30, 31)]
    assert abs(follow(frames, [sampled(frames[0], 60 + 60j)])["it"][30:] - (200 + 150j)).max() < 0.4


def test_it_leaves_by_the_side_of_the_picture_and_returns():
    path = 120j + abs(np.linspace(-90, 90, 46)) - 40
    frames = film(path)
    found = follow(frames, [sampled(frames[0], path[0])])
    assert abs(found["it"] - path)[path.real > 0].max() < 1
    assert np.isnan(found["it"][path.real < -11]).all()


@pytest.mark.parametrize("motion", ["mixture", "velocity", "acceleration", "particles"])
@pytest.mark.parametrize(("steps", "gap"), [(25, 0j), (40, 9j), (90, 5j)])
def test_twins_that_meet_keep_their_identities(motion, steps, gap):
    one = np.linspace(70 + 120j, 250 + 120j, steps)
    other = one[::-1] + gap
    frames = film(one, other)
    found = follow(frames, [sampled(frames[0], p[0], name, motion=motion) for name, p in (("a", one), ("b", other))])
    for name, path in (("a", one), ("b", other)):
        assert np.nanmax(abs(found[name] - path)) < 2.5
        assert np.isfinite(found[name]).mean() > 0.9


def test_twins_that_bounce_off_each_other_keep_their_identities():
    apart = 10 + abs(np.linspace(-90, 90, 37))
    one, other = 160 + 120j - apart, 160 + 120j + apart
    frames = film(one, other)
    found = follow(frames, [sampled(frames[0], one[0], "a"), sampled(frames[0], other[0], "b")])
    assert max(abs(found["a"] - one).max(), abs(found["b"] - other).max()) < 1


def test_twins_that_rest_side_by_side_are_both_seen():
    apart = np.maximum(9, abs(np.linspace(-60, 60, 80)) - 20)
    one, other = 160 + 120j - apart, 160 + 120j + apart
    frames = film(one, other)
    found = follow(frames, [sampled(frames[0], one[0], "a"), sampled(frames[0], other[0], "b")])
    assert max(abs(found["a"] - one).max(), abs(found["b"] - other).max()) < 1


@pytest.mark.parametrize("named", [True, False])
def test_a_brief_loss_does_not_hand_the_identity_to_a_twin(named):
    twin = LINE[::-1].real + 215j
    frames = film(LINE, twin, over=[disk(LINE[20], SKIN, 32)])
    objects = [sampled(frames[0], LINE[0]), sampled(frames[0], twin[0], "twin")]
    missed = abs(follow(frames, objects[: 1 + named])["it"] - LINE)
    assert np.isnan(missed[19:22]).all()
    assert np.nanmax(missed) < 12
    assert missed[28:].max() < 0.4


def test_an_unnamed_twin_passes_over_it():
    assert errors(film(LINE, LINE[::-1] + 7j), LINE).max() < 2.5


@pytest.mark.parametrize("motion", ["mixture", "velocity", "acceleration", "particles"])
def test_a_bounce_beside_a_look_alike(motion):
    steps = np.arange(30)
    path = 30 + 8 * steps + 1j * (190 - 11 * abs(steps - 14))
    assert errors(film(path, under=[disk(158 + 214j)]), path, motion=motion).max() < 0.5


def test_a_static_look_alike_is_not_taken_while_the_object_is_away():
    path = np.concatenate([LINE[:10], np.full(60, np.nan), LINE[30:]])
    frames = film(path, under=[disk(100 + 190j)])
    frames[30:50] = [paint([disk(100 + 190j, SKIN, 30)], index) for index in range(30, 50)]
    found = follow(frames, [sampled(frames[0], path[0])])["it"]
    assert np.isnan(found[10:70]).all()
    assert abs(found - path)[70:].max() < 0.4


def test_a_poor_match_taken_while_the_object_was_away_is_given_up_when_it_returns():
    frames = [paint([disk(60 + 60j)])]
    frames += [paint([disk(250 + 60j, radius=6), *[disk(100 + 180j)] * (i > 30)], i) for i in range(1, 55)]
    assert abs(follow(frames, [sampled(frames[0], 60 + 60j)])["it"][-5:] - (100 + 180j)).max() < 0.4


def test_a_session_that_starts_without_the_object_ignores_the_look_alike_it_knows():
    decoy = disk(100 + 190j)
    thing = sampled(paint([decoy, disk(LINE[0])]), LINE[0])
    path = np.concatenate([np.full(20, np.nan), LINE[20:]])
    found = follow(film(path, under=[decoy]), [thing])["it"]
    assert np.isnan(found[:20]).all()
    assert abs(found - path)[20:].max() < 0.4


@pytest.mark.parametrize("smear", [0, 0.5])
def test_a_fast_object_thrown_past_look_alikes(smear):
    throw, flight = np.linspace(0, 24 - 50j, 4), 24 + 1j * np.arange(-40, 60, 11)
    path = 20 + 225j + np.cumsum([0, 0, *throw, *flight])
    decoys = [disk(path[6] + 28), disk(path[9] + 25j), disk(path[11] + 14 - 8j), disk(path[14] - 34, radius=14)]
    moves = np.gradient(path) * smear
    frames = [paint([*decoys, disk(at, smear=moves[index])], index) for index, at in enumerate(path)]
    missed = errors(frames, path)
    assert np.nanmax(missed) < 10
    assert np.mean(missed < 3) > 0.8


def test_it_crosses_a_patch_of_its_own_colour_and_comes_out():
    missed = errors(film(LINE, under=[disk(LINE[20], radius=22)]), LINE)
    assert np.nanmax(missed) < 14
    assert missed[28:].max() < 0.4


def test_a_streak_with_no_pixel_of_the_colour_is_still_seen():
    steps = np.arange(11)
    path = 20 + 120j + 2.6 * steps**2
    frames = [paint([disk(at, radius=6, smear=4.5 * index)], index) for index, at in enumerate(path)]
    assert errors(frames, path, half=2)[:-1].max() < 3


def test_a_hand_over_the_object_does_not_push_its_centre():
    path = np.linspace(120 + 120j, 200 + 130j, 50)
    offsets = np.linspace(-45, 45, 50)
    frames = [paint([disk(at, radius=14), disk(at + offsets[i], SKIN, 24)], i) for i, at in enumerate(path)]
    found = follow(frames, [sampled(frames[0], path[0])])
    missed = abs(found["it"] - path)
    assert missed[abs(offsets) > 19].max() < 1
    assert np.isnan(missed[abs(offsets) < 9]).all()
    assert np.nanmax(missed / found["it sigma"]) < 4


def test_an_object_that_stops_while_hidden_is_seen_from_its_first_sliver():
    path = 120j + np.minimum(20 + 0.5 * np.arange(40) ** 2, 160)
    hand = 120j + np.minimum(150, 195 - 1.5 * np.arange(40))
    frames = [paint([disk(at), disk(hand[index], SKIN, 28)], index) for index, at in enumerate(path)]
    found = follow(frames, [sampled(frames[0], path[0])])["it"]
    assert np.isnan(found[18:35]).all()
    assert abs(found - path)[37:].max() < 11


def test_a_finger_that_splits_the_object_does_not_push_its_centre():
    finger = [disk(160 + 1j * y, SKIN, 4) for y in range(85, 145, 2)]
    frames = [paint([disk(at, radius=14), *finger], index) for index, at in enumerate(LINE)]
    assert errors(frames, LINE).max() < 1


def test_an_object_held_from_the_first_frame_is_placed_by_its_rim():
    frames = [
        paint([disk(at, radius=15), *(disk(at + 1j * y, SKIN, 6) for y in range(7, 30, 2))], index)
        for index, at in enumerate(LINE)
    ]
    found = follow(frames, [sampled(frames[0], LINE[0] - 7j)])["it"]
    assert abs(found - LINE).max() < 0.5


def test_light_that_falls_to_a_third():
    frames = [paint([disk(at)], index, gain=1 - index / 58) for index, at in enumerate(LINE)]
    assert errors(frames, LINE).max() < 0.5


def test_adaptation_follows_a_change_of_colour_that_a_fixed_model_loses():
    path = np.linspace(LINE[0], LINE[-1], 90)
    tints = np.linspace((1, 1, 1), (0.55, 1, 1.35), 90)
    frames = [paint([disk(at, (170, 170, 40))], index, gain=tints[index]) for index, at in enumerate(path)]
    assert errors(frames, path).max() < 0.6
    assert not errors(frames, path, adapt=False)[-1] < 0.6


def test_adaptation_does_not_drift_to_another_colour():
    fading = np.linspace(RED, GREEN, 150)
    frames = [paint([disk(80 + 80j, colour)], index) for index, colour in enumerate(fading)]
    frames.append(paint([disk(80 + 80j, GREEN), disk(200 + 150j)], 150))
    found = follow(frames, [sampled(frames[0], 80 + 80j)])["it"]
    assert np.isnan(found[-10:-1]).all()
    assert abs(found[-1] - (200 + 150j)) < 0.4


@pytest.mark.parametrize(
    ("limit", "seen"),
    [
        (Limit(feature="x", most=160), LINE.real < 160),
        (Limit(feature="y", least=0, most=100), LINE.imag < 100),
        (Limit(feature="area", least=500), False),
        (Limit(feature="width", most=30), True),
        (Limit(feature="height", most=10), False),
        (Limit(feature="elongation", least=1.5), False),
        (Limit(feature="solidity", least=0.9), True),
        (Limit(feature="speed", most=400), True),
    ],
)
def test_limits_on_blob_features(limit, seen):
    assert (np.isfinite(errors(film(LINE), LINE, limits=(limit,))) == seen).all()


def test_a_speed_limit_refuses_a_jump():
    path = np.array([50 + 50j] * 3 + [250 + 200j])
    assert np.isnan(errors(film(path), path, limits=(Limit(feature="speed", most=400),))[3])


def test_the_mask_shows_the_object_even_before_the_first_step():
    frame = paint([disk(100 + 80j), disk(200 + 80j, GREEN)])
    mask = CameraTracker([sampled(frame, 100 + 80j)]).mask(frame, "it")
    assert mask.shape == (240, 320)
    assert mask[80, 100] == 255
    assert np.count_nonzero(mask) == pytest.approx(np.pi * 100, rel=0.2)


def test_an_object_known_only_by_a_box_is_learned_when_its_frame_arrives():
    found = follow(film(LINE), [ColouredObject.from_boxes("it", [box_at(LINE[5])], frame=5)])["it"]
    assert np.isnan(found[:5]).all()
    assert abs(found - LINE)[5:].max() < 0.4


def test_a_camera_that_changes_its_size_is_still_followed():
    frames = film(LINE[:4])
    frames[2:] = [Frame.from_bgr(frame.to_bgr((641, 481)), frame.index, frame.time) for frame in frames[2:]]
    found = follow(frames, [sampled(frames[0], LINE[0])])["it"]
    assert abs(found[2:] - 2 * LINE[2:4]).max() < 2


def test_repeated_and_distant_timestamps():
    times = [0, 0, 0, 0.03, 1e6, 1e6 + 0.03, 5, 5.5]
    frames = [replace(frame, time=time) for frame, time in zip(film(LINE), times, strict=False)]
    assert errors(frames, LINE[:8]).max() < 0.4


@given(st.integers(0, 10_000), st.integers(2, 60), st.integers(2, 60), st.sampled_from([1, 3, 12]))
def test_any_pictures_give_finite_detections_or_none(seed, width, height, grain):
    random = np.random.default_rng(seed)
    colours = random.integers(0, 256, (3, 3), dtype=np.uint8)
    images = colours[random.integers(0, 3, (8, 60, 60))].repeat(grain, 1).repeat(grain, 2)[:, :height, :width]
    frames = [Frame.from_bgr(np.ascontiguousarray(image), index, index / 30) for index, image in enumerate(images)]
    boxes = {"a": Box(0, 0, 1, 1), "b": Box(0, 0, width, height)}
    tracker = CameraTracker([learn_object(name, [(frames[0], box)]) for name, box in boxes.items()])
    for frame in frames:
        for detection in tracker.step(frame).values():
            assert np.isfinite(detection).all()
            assert detection.sigma > 0


def test_memory_does_not_grow():
    frames = film(np.concatenate([LINE, LINE[::-1]]))
    tracker = CameraTracker([sampled(frames[0], LINE[0])])
    used = []
    tracemalloc.start()
    for lap in range(8):
        for frame in frames:
            tracker.step(replace(frame, time=frame.time + lap * len(frames) / 30))
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] - used[1] < 20_000


def test_objects_that_cannot_be_followed_are_refused():
    thing = ColouredObject.from_boxes("it", [box_at(LINE[0])])
    with pytest.raises(AptuiError, match="same name"):
        CameraTracker([thing, thing])
    with pytest.raises(AptuiError, match="camera 2"):
        CameraTracker([thing], 1)
    with pytest.raises(AptuiError, match="Give it a box"):
        CameraTracker([ColouredObject(name="it", appearances=(Appearance(),))])


def centres(sightings, name):
    return sightings.detections[name][:, 2:4] @ [1, 1j]


def test_detect_covers_the_frames_before_each_sample_and_keeps_twins_apart(monkeypatch):
    monkeypatch.setattr(tracker_module, "_BACKWARD_BYTES", 7 * 320 * 240 * 1.5)
    other = LINE[::-1] + 30j
    objects = [
        ColouredObject.from_boxes("a", [box_at(LINE[33])], 33),
        ColouredObject.from_boxes("b", [box_at(other[9])], 9),
    ]
    sightings = detect(Film(film(LINE, other)), objects)
    assert sightings.frame_times == pytest.approx(np.arange(40) / 30)
    assert sightings.detections["a"][:, 0].tolist() == list(range(40))
    assert abs(centres(sightings, "a") - LINE).max() < 0.5
    assert abs(centres(sightings, "b") - other).max() < 0.5


@pytest.mark.parametrize("sampled_frame", [0, 20, 5000])
def test_detect_uses_an_object_learned_from_another_recording(sampled_frame):
    thing = sampled(paint([disk(250 + 40j)], sampled_frame), 250 + 40j)
    assert abs(centres(detect(Film(film(LINE)), [thing]), "it") - LINE).max() < 0.4


def test_detect_gives_an_empty_table_for_an_object_that_never_shows():
    thing = sampled(paint([disk(250 + 40j, GREEN)]), 250 + 40j)
    assert detect(Film(film(LINE[:5])), [thing]).detections["it"].shape == (0, 8)


def test_detect_names_a_bad_sample():
    source = Film(film(LINE[:5]))
    with pytest.raises(AptuiError, match=r"it in film.*outside"):
        detect(source, [ColouredObject.from_boxes("it", [Box(900, 10, 20, 20)])])
    with pytest.raises(AptuiError, match="no frame 7"):
        detect(source, [ColouredObject.from_boxes("it", [box_at(LINE[0])], 7)])


def test_detect_can_be_cancelled():
    def cancel(stage, done, total):
        if done > 10:
            raise Cancelled

    with pytest.raises(Cancelled):
        detect(Film(film(LINE)), [ColouredObject.from_boxes("it", [box_at(LINE[0])])], progress=cancel)
