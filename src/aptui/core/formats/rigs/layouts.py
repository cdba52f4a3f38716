"""What the keys of Anipose, Kalibr, ROS and OpenCV calibrations mean.

Each reader returns None for documents that are not its own, and raises ValueError with the cause for broken ones.
"""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, cast

import cv2
import numpy as np

from aptui.core.arrays import Floats
from aptui.core.capture.frame import Size
from aptui.core.formats.rigs.documents import Document, numbers
from aptui.core.geometry.rig import Camera, Rig

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_FISHEYE_MODELS = ("equidistant", "equi", "fisheye", "kannala_brandt")
_PLAIN_MODELS = ("plumb_bob", "rational_polynomial", "radtan", "radial-tangential", "none", "")

_TANGENTIAL, _NOT_TANGENTIAL = 0.003, 0.01
"""A real lens's tangential terms are below the first of these. Terms above the second belong to a fisheye."""


def anipose(documents: Sequence[Document]) -> Rig | None:
    """Also the files of Pose2Sim, FreeMoCap and aptui itself."""
    document = documents[0]
    tables = {key: table for key, table in document.items() if isinstance(table, dict) and "matrix" in table}
    if not tables:
        return None
    metadata = document.get("metadata")
    about = _about(metadata if isinstance(metadata, dict) else {})
    cameras = (
        replace(
            _lens(
                str(table.get("name", "")), table["matrix"], table.get("distortions"), _is_true(table.get("fisheye"))
            ),
            size=_size(table.get("size")),
            rotation=_rotation(table.get("rotation"), f"the rotation of {key}"),
            translation=numbers(table.get("translation"), f"the translation of {key}", 3),
        )
        for key, table in tables.items()
    )
    return Rig(tuple(cameras), *about)


def kalibr(documents: Sequence[Document]) -> Rig | None:
    tables = {key: table for key, table in documents[0].items() if isinstance(table, dict) and "intrinsics" in table}
    cameras: list[Camera] = []
    pose = np.eye(4)
    for name, table in sorted(tables.items(), key=lambda item: (len(item[0]), item[0])):
        if table.get("camera_model", "pinhole") != "pinhole":
            raise ValueError(f"{name} has the camera model {table['camera_model']!s:.20}; only pinhole is supported")
        if cameras and "T_cn_cnm1" not in table and "T_cam_imu" in table:
            this, first = (_pose(each, "T_cam_imu") for each in (table, tables[cameras[0].name]))
            pose = this @ np.linalg.inv(first)
        elif cameras:
            pose = _pose(table, "T_cn_cnm1") @ pose
        fx, fy, cx, cy = numbers(table["intrinsics"], f"the intrinsics of {name}", 4)
        distortion = table.get("distortion_coeffs", [])
        lens = _lens(name, [fx, 0, cx, 0, fy, cy, 0, 0, 1], distortion, _is_fisheye(table.get("distortion_model", "")))
        cameras.append(
            replace(lens, size=_size(table.get("resolution")), rotation=pose[:3, :3], translation=pose[:3, 3])
        )
    return Rig(tuple(cameras), "m") if cameras else None


def ros(documents: Sequence[Document]) -> Rig | None:
    """Files of camera_calibration, and printed CameraInfo messages. A camera given twice counts once."""
    cameras: list[Camera] = []
    for document in map(_plain_keys, documents):
        projection = _first(document, "projectionmatrix|p")
        if projection is None:
            continue
        name = str(document.get("cameraname", "")).rpartition("/")[2]
        fisheye = _is_fisheye(document.get("distortionmodel", ""))
        lens = _lens(name, _first(document, "cameramatrix|k"), _first(document, "distortioncoefficients|d"), fisheye)
        # The pose is implied: rectified cameras are parallel, and the projection holds the step between them.
        rectify = _rotation(_first(document, "rectificationmatrix|r"), "the rectification matrix")
        projection = numbers(projection, "the projection matrix", 12).reshape(3, 4)
        step = np.linalg.solve(projection[:, :3], projection[:, 3])
        camera = replace(lens, size=_stated_size(document), rotation=rectify.T, translation=rectify.T @ step)
        same = (np.allclose(c.matrix, lens.matrix) and np.allclose(c.centre, camera.centre, atol=1e-5) for c in cameras)
        if not any(same):
            cameras.append(camera)
    if not cameras:
        return None
    cameras.sort(key=lambda camera: float(np.linalg.norm(camera.translation)))
    return Rig(tuple(cameras), "m").reframed(cameras[0].rotation.T, cameras[0].centre)


def opencv(documents: Sequence[Document]) -> Rig | None:
    """One camera or a stereo pair, under the names that OpenCV's samples and tutorials use, in one file or several."""
    document: Document = {}
    for part in map(_plain_keys, documents):
        for key in part.keys() & document.keys():
            if re.fullmatch(r"[mk][12]?|cameramatrix[12]?|mtx|r|t", key) and not np.array_equal(
                numbers(part[key], key, 3, 9), numbers(document[key], key, 3, 9)
            ):
                raise ValueError(f"its files give different values for {key}")
        document |= part
    about = _about(document)
    sides = ["1|l|left", "2|r|right"]
    if _of_side(document, _MATRIX, sides[0]) is None:
        sides = [""]
    if _of_side(document, _MATRIX, sides[0]) is None:
        if "r" in document and "t" in document:
            raise ValueError("it has R and T but no camera matrices, which may be in another file of its folder")
        return None
    distortions = [numbers(_of_side(document, _DISTORTION, side), "a distortion", *_TERMS) for side in sides]
    fisheye = _opencv_fisheye(document, distortions)
    cameras = []
    for side, distortion in zip(sides, distortions, strict=True):
        name, matrix = str(_of_side(document, "name", side) or ""), _of_side(document, _MATRIX, side)
        size = _size(_of_side(document, "imagesize|size", side)) or _stated_size(document)
        cameras.append(replace(_lens(name, matrix, distortion.tolist(), fisheye), size=size))
    if len(cameras) == 2:
        rotation = _first(document, "r|rot|rotation|rotationmatrix")
        if rotation is None:
            raise ValueError("it has no R and T between the cameras, which may be in another file of its folder")
        translation = numbers(_first(document, "t|trans|translation|translationvector"), "T", 3)
        cameras[1] = replace(cameras[1], rotation=_rotation(rotation, "R"), translation=translation)
    rig = Rig(tuple(cameras), *about)
    if "worldtocamera1" in document:
        pose = _pose(document, "worldtocamera1")
        return rig.reframed(pose[:3, :3], pose[:3, 3], rig.world)
    return rig


_MATRIX = "m|k|cm|mtx|cameramatrix|intrinsics?|intrinsicmatrix"
_DISTORTION = "d|dist|distcoeffs?|distcoefs|distortion|distortioncoeffs|distortioncoefficients"
_TERMS = (0, 4, 5, 8, 12, 14)


def _opencv_fisheye(document: Document, distortions: list[Floats]) -> bool:
    """OpenCV's files need not say, and both of its models can have four terms."""
    if (stated := _first(document, "fisheye|fisheyemodel")) is not None:
        return _is_true(stated)
    if "distortionmodel" in document:
        return _is_fisheye(document["distortionmodel"])
    if any(len(terms) != 4 for terms in distortions):
        return False
    largest = max(np.abs(terms[2:]).max() for terms in distortions)
    if _TANGENTIAL < largest < _NOT_TANGENTIAL:
        raise ValueError(
            "four distortion terms may be a fisheye's or not; it needs a line `fisheye: 1` or `fisheye: 0`"
        )
    fisheye = bool(largest > _TANGENTIAL)
    kind = "a fisheye" if fisheye else "an ordinary"
    log.info("The four distortion terms are read as %s lens's. If not, add `fisheye: %d`.", kind, not fisheye)
    return fisheye


def _about(metadata: Document) -> tuple[str, str]:
    """The unit and the kind of world frame."""
    version = numbers(_plain_keys(metadata).get("aptuiformat", FORMAT_VERSION), "the format version", 1)[0]
    if version > FORMAT_VERSION:
        raise ValueError(f"it has format version {version:g}, and needs a newer aptui than this one")
    unit, world = metadata.get("unit", metadata.get("units")), metadata.get("world")
    return unit if isinstance(unit, str) else "", world if isinstance(world, str) else ""


def _plain_keys(document: Document) -> Document:
    return {re.sub(r"[\W_]", "", key).lower(): value for key, value in document.items()}


def _first(document: Document, pattern: str) -> Any:
    return next((value for key, value in document.items() if re.fullmatch(pattern, key)), None)


def _of_side(document: Document, pattern: str, side: str) -> Any:
    return _first(document, f"({pattern})({side})|({side})({pattern})")


def _is_true(value: object) -> bool:
    return isinstance(value, str | int) and str(value).lower() in ("1", "true", "yes")


def _is_fisheye(model: object) -> bool:
    if not isinstance(model, str) or model.lower() not in _FISHEYE_MODELS + _PLAIN_MODELS:
        named = f" {model:.30}" if isinstance(model, str) else ""
        raise ValueError(f"the distortion model{named} is not supported; plumb_bob, radtan and equidistant are")
    return model.lower() in _FISHEYE_MODELS


def _lens(name: str, matrix: object, distortion: object, fisheye: bool) -> Camera:
    whose = f" of {name}" if name else ""
    entries = numbers(matrix, f"the camera matrix{whose}", 9).reshape(3, 3)
    if entries[2, :2].any() and not entries[:2, 2].any():
        entries = entries.T.copy()  # as MATLAB stores it
    if min(entries[0, 0], entries[1, 1]) <= 0 or not np.allclose([entries[1, 0], *entries[2]], [0, 0, 0, 1]):
        raise ValueError(f"the camera matrix{whose} is not of the form [fx 0 cx; 0 fy cy; 0 0 1]")
    terms = numbers(distortion, f"the distortion{whose}", *_TERMS)
    if fisheye and terms[4:].any():
        raise ValueError(f"the fisheye distortion{whose} has more than four terms")
    terms = np.pad(terms, (0, max(0, 5 - len(terms))))
    return Camera(name, entries, terms[:4] if fisheye else terms, fisheye=fisheye)


def _rotation(value: object, what: str) -> Floats:
    """From a matrix, which may have been rounded, or a Rodrigues vector."""
    entries = numbers(value, what, 3, 9)
    if len(entries) == 3:
        return cast(Floats, cv2.Rodrigues(entries)[0])
    left, stretch, right = np.linalg.svd(entries.reshape(3, 3))
    if np.abs(stretch - 1).max() > 0.01 or np.linalg.det(left @ right) < 0:
        raise ValueError(f"{what} is not a rotation")
    return cast(Floats, left @ right)


def _pose(table: Document, key: str) -> Floats:
    pose = np.eye(4)
    pose[:3] = numbers(table.get(key), key, 12, 16)[:12].reshape(3, 4)
    pose[:3, :3] = _rotation(pose[:3, :3].tolist(), key)
    return pose


def _size(value: object) -> Size | None:
    if value is None:
        return None
    width, height = map(round, numbers(value, "the picture size", 2).tolist())
    return (width, height) if min(width, height) > 0 else None


def _stated_size(document: Document) -> Size | None:
    sides = [_first(document, f"(image|img)?{side}") for side in ("width", "height")]
    return _size(_first(document, "imagesize|imgsize|size|resolution") if None in sides else sides)
