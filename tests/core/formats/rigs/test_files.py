import json
import tarfile
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from aptui.core.errors import AptuiError
from aptui.core.formats.rigs.files import read_rig, write_rig
from aptui.core.geometry.rig import Rig
from tests.core.geometry.boards.builders import RIG, camera_at

FISHEYES = Rig(tuple(camera_at(f"cam{n}", [0.1 * n, 0.02 * n * n, 1], 300, fisheye=True) for n in range(3)), "m")
POINTS = np.array([[0.1, 0.05, 0], [-0.2, 0.1, 0.1]])
LEFT, RIGHT = RIG.reframed(RIG.cameras[0].rotation.T, RIG.cameras[0].centre).cameras
PAIR = {
    "M1": LEFT.matrix, "D1": LEFT.distortion, "M2": RIGHT.matrix, "D2": RIGHT.distortion,
    "R": RIGHT.rotation, "T": RIGHT.translation,
}  # fmt: skip


def assert_sees_as(rig, true_rig):
    """For a rig in its first camera's frame."""
    local = POINTS @ true_rig.cameras[0].rotation.T + true_rig.cameras[0].translation
    for camera, true in zip(rig.cameras, true_rig.cameras, strict=True):
        assert camera.project(local) == pytest.approx(true.project(POINTS), abs=0.01)


def save_opencv(path, values):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for key, value in values.items():
        storage.write(key, np.atleast_2d(value) if isinstance(value, np.ndarray) else value)
    storage.release()
    return path


def ros_cameras():
    lenses = LEFT.matrix, LEFT.distortion, RIGHT.matrix, RIGHT.distortion
    r1, r2, p1, p2, *_ = cv2.stereoRectify(*lenses, (640, 480), RIGHT.rotation, RIGHT.translation.reshape(3, 1))
    return [(LEFT, r1, p1), (RIGHT, r2, p2)]


def ros_yaml(camera, rectify, projection):
    matrices = zip(
        ("camera_matrix", "distortion_coefficients", "rectification_matrix", "projection_matrix"),
        (camera.matrix, camera.distortion, rectify, projection),
        strict=True,
    )
    about = {"image_width": 640, "image_height": 480, "camera_name": f"stereo/{camera.name}"}
    return yaml.dump(about | {key: {"data": value.ravel().tolist()} for key, value in matrices})


def ost_text():
    def rows(matrix):
        return "\n".join(" ".join(f"{value:f}" for value in row) for row in np.atleast_2d(matrix))

    return "".join(
        f"# oST version 5.0 parameters\n\n[image]\n\nwidth\n640\n\nheight\n480\n\n[stereo/{camera.name}]\n\n"
        f"camera matrix\n{rows(camera.matrix)}\n\ndistortion\n{rows(camera.distortion)}\n\n"
        f"rectification\n{rows(rectify)}\n\nprojection\n{rows(projection)}\n\n"
        for camera, rectify, projection in ros_cameras()
    )


def kalibr_yaml(key="T_cn_cnm1"):
    poses = [np.vstack([np.c_[c.rotation, c.translation], [0, 0, 0, 1]]) for c in FISHEYES.cameras]
    chain = {}
    for n, camera in enumerate(FISHEYES.cameras):
        chain[camera.name] = {
            "camera_model": "pinhole",
            "distortion_model": "equidistant",
            "distortion_coeffs": camera.distortion.tolist(),
            "intrinsics": camera.matrix[[0, 1, 0, 1], [0, 1, 2, 2]].tolist(),
            "resolution": [640, 480],
            key: (poses[n] if key == "T_cam_imu" else poses[n] @ np.linalg.inv(poses[n - 1])).tolist(),
        }
    return yaml.dump(chain)


@pytest.mark.parametrize("suffix", ["toml", "yml", "xml", "json"])
@pytest.mark.parametrize("cameras", [RIG.cameras, FISHEYES.cameras[:2], RIG.cameras[:1]])
def test_a_written_rig_comes_back_whole(tmp_path, suffix, cameras):
    rig = Rig((replace(cameras[0], name='prøve: "1" <b>'), *cameras[1:]), "mm", "points")
    write_rig(rig, tmp_path / f"rig.{suffix}")
    read = read_rig(tmp_path / f"rig.{suffix}")
    assert (read.unit, read.world) == ("mm", "points")
    for camera, true in zip(read.cameras, rig.cameras, strict=True):
        assert (camera.name, camera.size, camera.fisheye) == (true.name, true.size, true.fisheye)
        assert camera.project(POINTS) == pytest.approx(true.project(POINTS))


def test_opencv_reads_what_is_written(tmp_path):
    write_rig(RIG, tmp_path / "rig.yml")
    storage = cv2.FileStorage(str(tmp_path / "rig.yml"), cv2.FILE_STORAGE_READ)
    for key, value in PAIR.items():
        assert storage.getNode(key).mat().ravel() == pytest.approx(value.ravel())


@pytest.mark.parametrize("suffix", ["yml", "xml", "json", "npz"])
@pytest.mark.parametrize(
    "keys",
    [
        "K1 D1 K2 D2 R T",
        "cameraMatrixL distCoeffsL cameraMatrixR distCoeffsR rot trans",
        "left_mtx left_dist right_mtx right_dist R T",
    ],
)
def test_opencv_files_under_their_many_names(tmp_path, suffix, keys):
    path, values = tmp_path / f"stereo.{suffix}", dict(zip(keys.split(), PAIR.values(), strict=True))
    np.savez(path, **values, maps=np.zeros((480, 640))) if suffix == "npz" else save_opencv(path, values)
    assert_sees_as(read_rig(path), RIG)
    assert read_rig(path).unit == ""


def test_opencvs_two_files_as_an_editor_on_windows_leaves_them(tmp_path):
    lenses = save_opencv(tmp_path / "intrinsics.yml", {key: PAIR[key] for key in ("M1", "D1", "M2", "D2")})
    save_opencv(tmp_path / "extrinsics.yml", {"R": cv2.Rodrigues(PAIR["R"])[0], "T": PAIR["T"]})
    lenses.write_bytes(("%YAML:1.0\n" + lenses.read_text().partition("\n")[2]).replace("\n", "\r\n").encode("utf-16"))
    (tmp_path / "notes.txt").write_text("taken: on Monday: {")
    assert_sees_as(read_rig(tmp_path), RIG)
    with pytest.raises(AptuiError, match="another file of its folder"):
        read_rig(lenses)


def test_four_distortion_terms_are_told_apart_or_asked_about(tmp_path):
    def read(terms, **more):
        return read_rig(save_opencv(tmp_path / "a.yml", PAIR | {"D1": np.array(terms), "D2": np.array(terms)} | more))

    assert read([-0.01, 0.05, -0.07, 0.03]).cameras[0].fisheye
    assert not read([-0.28, 0.07, 2e-4, 2e-5]).cameras[0].fisheye
    assert read([0.02, 0, 0.005, 0], fisheye=1).cameras[0].fisheye
    with pytest.raises(AptuiError, match="fisheye: 1"):
        read([0.02, 0, 0.005, 0])


def test_ros_files_a_folder_of_them_and_the_archive(tmp_path):
    for name, camera in zip("ba", ros_cameras(), strict=True):
        (tmp_path / f"{name}.yaml").write_text(ros_yaml(*camera))
    (tmp_path / "ost.txt").write_text(ost_text())
    with tarfile.open(tmp_path / "calibrationdata.tar.gz", "w:gz") as archive:
        archive.add(tmp_path / "ost.txt", "ost.txt")
    for name in (".", "ost.txt", "calibrationdata.tar.gz"):
        rig = read_rig(tmp_path / name)
        assert_sees_as(rig, RIG)
        assert [(c.name, c.size) for c in rig.cameras] == [("left", (640, 480)), ("right", (640, 480))]


@pytest.mark.parametrize("key", ["T_cn_cnm1", "T_cam_imu"])
def test_a_kalibr_chain_of_fisheyes(tmp_path, key):
    (tmp_path / "camchain.yaml").write_text(kalibr_yaml(key))
    assert_sees_as(read_rig(tmp_path / "camchain.yaml"), FISHEYES)


def test_broken_files_are_named_with_the_cause(tmp_path):
    write_rig(RIG, tmp_path / "good.toml")
    good = (tmp_path / "good.toml").read_text()
    alone = [ros_yaml(camera, np.eye(3), np.c_[camera.matrix, np.zeros(3)]) for camera in (LEFT, RIGHT)]
    bomb = "a: &a [1, 1]\n" + "".join(
        f"{b}: &{b} [{f'*{a}, ' * 9}]\n" for a, b in zip("abcdefghij", "bcdefghijM", strict=True)
    )
    for name, text, cause in [
        ("a.toml", "", "empty"),
        ("a.toml", good[: good.index("matrix") + 20], "damaged"),
        ("a.toml", good.replace("aptui_format = 1", "aptui_format = 2"), "version 2"),
        ("a.toml", good.replace("600.0", "nan"), "not finite"),
        ("a.toml", good.replace("translation", "t"), "translation of cam_0 is missing"),
        ("a.yaml", kalibr_yaml().replace("pinhole", "omni"), "omni"),
        ("a.yaml", "---\n".join(alone), "calibrated alone"),
        ("a.yaml", bomb + "D: []", "camera matrix"),
        ("a.yaml", " " * 4_000_001, "too large"),
        ("a.json", json.dumps({k: v.tolist() for k, v in (PAIR | {"R": 2 * np.eye(3)}).items()}), "not a rotation"),
        ("a.json", '{"takes": 3}', "holds no calibration"),
    ]:
        (tmp_path / name).write_text(text)
        with pytest.raises(AptuiError, match=f"{name}.*{cause}"):
            read_rig(tmp_path / name)


def test_two_calibrations_in_a_folder_or_too_many_cameras_are_refused(tmp_path):
    write_rig(RIG, tmp_path / "old.toml")
    write_rig(RIG, tmp_path / "new.toml")
    with pytest.raises(AptuiError, match=r"new\.toml, old\.toml"):
        read_rig(tmp_path)
    write_rig(Rig(RIG.cameras * 17), tmp_path / "many.toml")
    with pytest.raises(AptuiError, match="limit is 32"):
        read_rig(tmp_path / "many.toml")
    with pytest.raises(AptuiError, match="only two cameras"):
        write_rig(FISHEYES, tmp_path / "three.yml")


@pytest.fixture(scope="module")
def sound_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rigs")
    for suffix in ("toml", "yml", "xml", "json"):
        write_rig(RIG, folder / f"rig.{suffix}")
    for name, text in {
        "ost.txt": ost_text(),
        "chain.yaml": kalibr_yaml(),
        "ros.yaml": ros_yaml(*ros_cameras()[1]),
    }.items():
        (folder / name).write_text(text)
    np.savez(folder / "rig.npz", **PAIR)
    return sorted(folder.iterdir())


WORDS = [
    b"",
    b"0",
    b"-",
    b"nan",
    b"1e999",
    b"[",
    b"]",
    b"{}",
    b"[]",
    b": ",
    b"\n",
    b"null",
    b"true",
    b'"',
    b"\xff",
    b"\0",
]


@settings(max_examples=200)
@given(
    st.integers(0, 7), st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 40), st.sampled_from(WORDS)), max_size=3)
)
def test_any_damage_gives_a_sound_rig_or_a_message(sound_files, which, edits):
    content = bytearray(sound_files[which].read_bytes())
    for place, length, word in edits:
        content[place % len(content) : place % len(content) + length] = word
    path = sound_files[which].with_stem("damaged")
    path.write_bytes(content)
    with suppress(AptuiError):
        for camera in read_rig(path).cameras:
            assert np.isfinite(camera.centre).all() and camera.project(POINTS).shape == (2, 2)
