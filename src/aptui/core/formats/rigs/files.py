"""Reading the calibrations of OpenCV, ROS, Kalibr and Anipose, and writing the first and the last."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import tomlkit

from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath, write_text
from aptui.core.formats.rigs import layouts as rig_layouts
from aptui.core.formats.rigs.documents import SUFFIXES, Document, read_documents
from aptui.core.geometry.rig import MOST_CAMERAS, Rig

_OPENCV_SUFFIXES = (".yml", ".yaml", ".xml", ".json")
_MOST_FILES = 200
"""A folder with more such files than this is not searched: it holds data, not a calibration."""


def read_rig(path: AnyPath) -> Rig:
    """The rig in a file, or in a folder that holds one calibration, whole or split over several files."""
    rig = find_rig(path)
    if rig is None:
        raise AptuiError(
            f"{path} holds no calibration. Give one from `aptui calibrate`, OpenCV, ROS, Kalibr or Anipose."
        )
    return rig


def find_rig(path: AnyPath) -> Rig | None:
    """As `read_rig`, but None for a sound file or folder that holds something else."""
    path = Path(path)
    try:
        rig = _read_folder(path) if path.is_dir() else _interpret(read_documents(path))
        if rig is not None:
            _check(rig)
    except ValueError as error:
        raise AptuiError(f"Cannot use the calibration {path}: {error}. Correct it, or calibrate again.") from error
    return rig


def _interpret(documents: Sequence[Document]) -> Rig | None:
    layouts = (rig_layouts.anipose, rig_layouts.kalibr, rig_layouts.ros, rig_layouts.opencv)
    return next(filter(None, (layout(documents) for layout in layouts)), None) if documents else None


def _read_folder(folder: Path) -> Rig | None:
    files = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in SUFFIXES and path.is_file())
    if len(files) > _MOST_FILES:
        return None
    whole: dict[str, Rig] = {}
    parts: list[Document] = []
    failures = []
    for path in files:
        try:
            documents = read_documents(path)
        except AptuiError as error:
            if path.suffix.lower() in (".toml", ".yml", ".yaml", ".xml"):  # the rest are as likely to be notes
                failures.append(error)
            continue
        if documents and (rig := rig_layouts.anipose(documents) or rig_layouts.kalibr(documents)):
            whole[path.name] = rig
        else:
            parts += documents
    if parts and (rig := rig_layouts.ros(parts) or rig_layouts.opencv(parts)):
        whole["OpenCV or ROS files"] = rig
    if len(whole) > 1:
        raise AptuiError(f"{folder} holds several calibrations: {', '.join(whole)}. Give the one to use.")
    if failures and not any(len(rig.cameras) > 1 for rig in whole.values()):
        raise failures[0]
    return next(iter(whole.values()), None)


def _check(rig: Rig) -> None:
    if len(rig.cameras) > MOST_CAMERAS:
        raise ValueError(f"it has {len(rig.cameras)} cameras, and the limit is {MOST_CAMERAS}")
    if any(np.allclose(a.centre, b.centre, rtol=0, atol=1e-9) for a, b in combinations(rig.cameras, 2)):
        raise ValueError("two cameras stand in the same place, as if each had been calibrated alone")


def check_rig_path(path: AnyPath, cameras: int) -> None:
    """Refuse a name that `write_rig` would refuse, before the work of calibrating."""
    suffix = Path(path).suffix.lower()
    if suffix != ".toml" and suffix not in _OPENCV_SUFFIXES:
        raise AptuiError(f"Cannot write a calibration to {path}. End the name with .toml (Anipose) or .yml (OpenCV).")
    if suffix != ".toml" and cameras > 2:
        raise AptuiError(f"{path} would hold only two cameras, not {cameras}. End the name with .toml.")
    if not Path(path).absolute().parent.is_dir():
        raise AptuiError(f"Cannot write {path}: its folder does not exist. Create it first.")


def write_rig(rig: Rig, path: AnyPath) -> None:
    """Write Anipose's layout to .toml, or OpenCV's to .yml, .xml or .json. Both keep names, unit and world frame."""
    check_rig_path(path, len(rig.cameras))
    suffix = Path(path).suffix.lower()
    write_text(path, _anipose_text(rig) if suffix == ".toml" else _opencv_text(rig, suffix))


def _anipose_text(rig: Rig) -> str:
    document: Document = {}
    digits = len(str(len(rig.cameras) - 1))  # Anipose sorts the tables as text
    for number, camera in enumerate(rig.cameras):
        document[f"cam_{number:0{digits}}"] = {
            "name": camera.name,
            **({"size": [int(side) for side in camera.size]} if camera.size else {}),
            "matrix": camera.matrix.tolist(),
            "distortions": camera.distortion.ravel().tolist(),
            "rotation": cv2.Rodrigues(camera.rotation)[0].ravel().tolist(),
            "translation": camera.translation.tolist(),
            **({"fisheye": True} if camera.fisheye else {}),
        }
    document["metadata"] = {"aptui_format": rig_layouts.FORMAT_VERSION, "unit": rig.unit, "world": rig.world}
    return tomlkit.dumps(document)


def _opencv_text(rig: Rig, suffix: str) -> str:
    first = rig.cameras[0]
    if first.fisheye != rig.cameras[-1].fisheye:
        raise AptuiError("OpenCV's layout cannot mix a fisheye with an ordinary lens. End the name with .toml.")
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("aptui_format", rig_layouts.FORMAT_VERSION)
    storage.write("unit", rig.unit)
    storage.write("world", rig.world)
    storage.write("fisheye", int(first.fisheye))
    for number, camera in enumerate(rig.reframed(first.rotation.T, first.centre).cameras, 1):
        side = number if len(rig.cameras) == 2 else ""
        storage.write(f"name{side}", camera.name)
        if camera.size:
            storage.write(f"image_size{side}", np.array([camera.size], np.int32))
        storage.write(f"M{side}", camera.matrix)
        storage.write(f"D{side}", camera.distortion.reshape(1, -1))
        if number == 2:
            storage.write("R", camera.rotation)
            storage.write("T", camera.translation.reshape(3, 1))
    storage.write("world_to_camera1", np.column_stack([first.rotation, first.translation]))
    return storage.releaseAndGetString()
