"""One camera over flat ground: known points turn its pixels into lengths."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import cast

import cv2
import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Source
from aptui.core.errors import AptuiError
from aptui.core.geometry.boards.poses import usual_lens
from aptui.core.geometry.matching import camera_for
from aptui.core.geometry.rig import Camera, Rig
from aptui.core.geometry.triangulation import on_ground
from aptui.core.motion import DERIVED_COLUMNS, Take
from aptui.core.text import counted

log = logging.getLogger(__name__)

MOST_POINTS = 30

_MOST_ERROR = 0.01
"""As a share of the picture's longer side."""

_THINNEST_TRIANGLE = 0.002
"""Of three points, as a share of the square of all the points' extent."""

_MOST_OUTSIDE = 0.1
"""The share of samples that a tracker may place beyond the picture's edge."""

_PULL = 1e-3
"""Pixels of error that a far-fetched lens is worth: only enough to choose among lenses that fit."""


def ground_rig(source: Source, pixels: Floats, ground: Floats, unit: str = "m", lens: Camera | None = None) -> Rig:
    """A rig of one camera, from four or more pixels and their places on the plane z = 0, both of shape (n, 2).

    A calibrated `lens` corrects distortion. Without one, the result is a camera that maps the ground as the
    points do; its height and focal length then mean little.
    """
    from scipy.optimize import least_squares

    _check(source, pixels, ground)
    size, known_lens = source.size, lens is not None and lens.distortion.any()  # an earlier ground rig has none
    camera = camera_for(lens, source) if lens and known_lens else usual_lens(source.name, size)
    # Map coordinates are too large to fit as they are.
    middle, extent = np.append(ground.mean(axis=0), 0), float(np.ptp(ground, axis=0).max())
    points = (np.column_stack([ground, np.zeros(len(ground))]) - middle) / extent

    def posed(terms: Floats) -> Camera:
        rotation = cast(Floats, cv2.Rodrigues(terms[:3])[0])
        # Zooming backs the camera away, so that the picture stays much the same and the search is smooth.
        zoom, aspect, cx, cy = np.zeros(4) if known_lens else terms[6:]
        matrix = camera.matrix * np.exp([zoom, zoom + aspect / 10, 0])
        matrix[:2, 2] += np.array([cx, cy]) * max(size)
        return replace(camera, matrix=matrix, rotation=rotation, translation=terms[3:6] * np.exp([0, 0, zoom]))

    def errors(terms: Floats) -> Floats:
        return np.append(posed(terms).project(points) - pixels, _PULL * terms[6:])

    _, turns, shifts, _ = cv2.solvePnPGeneric(
        points, camera.undistort(pixels), np.eye(3), None, flags=cv2.SOLVEPNP_IPPE
    )
    starts = [
        np.concatenate([*turn, *shift, np.zeros(0 if known_lens else 4)])
        for turn, shift in zip(turns, shifts, strict=True)
    ]
    finite = [start for start in starts if np.isfinite(start).all()]
    fits = [least_squares(errors, start, method="lm", ftol=1e-4, x_scale="jac") for start in finite]
    best = posed(min(fits, key=lambda fit: fit.cost).x) if fits else camera
    misses = np.linalg.norm(best.project(points) - pixels, axis=1)
    in_front = (points @ best.rotation[2] + best.translation[2] > 0).all()
    if not (in_front and misses.max() < _MOST_ERROR * max(size)):
        raise AptuiError(
            f"No view of flat ground from {camera.name} puts these points at these pixels. "
            "Check each point's coordinates, and that two are not swapped."
        )
    if known_lens or len(pixels) > 4:
        log.info("The ground points fit to within %.1f pixels.", misses.max())
    return Rig((replace(best, translation=best.translation * extent - best.rotation @ middle),), unit, "ground")


def _check(source: Source, pixels: Floats, ground: Floats) -> None:
    if not 4 <= len(pixels) <= MOST_POINTS:
        raise AptuiError(f"The ground needs 4 to {MOST_POINTS} known points, not {len(pixels)}. Spread them widely.")
    if ((pixels < -0.5) | (pixels > source.size)).any():
        width, height = source.size
        raise AptuiError(f"A ground point is outside {source.name}'s {width}x{height} picture. Give its pixel first.")
    triples = np.array(list(combinations(range(len(pixels)), 3)))
    areas = [
        np.linalg.det(p[triples[:, 1:]] - p[triples[:, :1]]) / (np.ptp(p, axis=0).max() ** 2 or 1)
        for p in (pixels, ground)
    ]
    wide = np.abs(areas).min(axis=0) > _THINNEST_TRIANGLE
    good = set(map(tuple, triples[wide].tolist()))
    if not any(good.issuperset(combinations(four, 3)) for four in combinations(range(len(pixels)), 4)):
        raise AptuiError("Too many of the ground points lie on one line. Choose four at the corners of a wide area.")


def to_ground(takes: Sequence[Take], rig: Rig) -> list[Take]:
    """Takes in the pixels of a ground rig's picture, placed on the ground. Samples above the horizon are dropped."""
    if len(rig.cameras) > 1 or not rig.world:
        raise AptuiError("The calibration is not of one camera over the ground. Make one with 'aptui world --ground'.")
    (camera,), placed = rig.cameras, []
    for take in takes:
        if take.dimensions != 2 or take.unit not in ("", "px"):
            raise AptuiError(f"Take {take.id} is not in pixels, so it needs no calibration. Leave that out.")
        positions = on_ground(camera, camera.undistort(take.positions))[:, :2]
        extras = {name: column for name, column in take.extras.items() if name not in DERIVED_COLUMNS}
        moved = replace(take, positions=positions, unit=rig.unit, extras=extras)
        placed.append(moved.select(np.isfinite(positions[:, 0])))
    if lost := sum(map(len, takes)) - sum(map(len, placed)):
        log.warning("Dropped %s above the horizon.", counted(lost, "sample"))
    pixels = np.vstack([np.empty((0, 2)), *(take.positions for take in takes)])
    if camera.size and len(pixels) and ((pixels < 0) | (pixels > camera.size)).any(axis=1).mean() > _MOST_OUTSIDE:
        log.warning("Many samples lie outside the calibrated picture of %dx%d. Check that it is theirs.", *camera.size)
    return placed
