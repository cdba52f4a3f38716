import re
from contextlib import suppress
from dataclasses import replace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aptui.core.errors import AptuiError
from aptui.core.geometry.boards.board import Board, parse_board
from aptui.core.geometry.boards.finder import BoardFinder
from tests.core.geometry.boards.builders import BOARD, RIG, photograph, undistorted

CAMERA = undistorted(RIG).cameras[0]
LARGE = Board(7, 5, 0.055)


def worst_error(finder, image, points=None):
    corners = finder.find(image, thorough=True)
    return np.nanmax(
        np.linalg.norm(corners - CAMERA.project(finder.board.points if points is None else points), axis=1)
    )


def opencv_print(board, dictionary, legacy=False):
    pattern = cv2.aruco.CharucoBoard(
        (board.columns + 1, board.rows + 1), 1, 0.7, cv2.aruco.getPredefinedDictionary(dictionary)
    )
    pattern.setLegacyPattern(legacy)
    return pattern.generateImage((60 * (board.columns + 3), 60 * (board.rows + 3)), marginSize=60)


@pytest.mark.parametrize("turn", [0, 1.5, 3.1, 4.4])
def test_a_chessboards_corners_come_in_the_order_of_the_print_however_it_lies(turn):
    image = photograph(BOARD.picture(40), CAMERA, BOARD, (0, 0, turn, 0, 0, 0))
    assert worst_error(BoardFinder(BOARD), image, BOARD.points @ cv2.Rodrigues(np.array([0.0, 0, turn]))[0].T) < 0.2


@pytest.mark.parametrize(
    ("printed", "dictionary", "legacy", "inverted"),
    [
        (LARGE, cv2.aruco.DICT_4X4_50, True, False),
        (LARGE, cv2.aruco.DICT_5X5_100, False, True),
        (Board(4, 6, 0.055), cv2.aruco.DICT_6X6_250, False, False),
    ],
)
def test_older_inverted_and_upright_charuco_prints_are_read(printed, dictionary, legacy, inverted):
    image = photograph(opencv_print(printed, dictionary, legacy), CAMERA, printed)
    finder = BoardFinder(parse_board(str(printed), "55mm"))
    assert worst_error(finder, ~image if inverted else image) < 0.4
    assert finder.board == replace(printed, kind="charuco")


def test_part_of_a_charuco_board_is_enough():
    image = photograph(replace(LARGE, kind="charuco").picture(60), CAMERA, LARGE)
    image[:, 380:] = 90
    finder = BoardFinder(LARGE)
    assert worst_error(finder, image) < 0.4 and np.isnan(finder.find(image)).any()


@pytest.mark.parametrize(
    ("kind", "stated", "says"),
    [("chessboard", "8x6", "not the squares"), ("charuco", "8x6", "not the squares"), ("chessboard", "6x5", "")],
)
def test_a_wrong_size_finds_nothing_and_names_the_right_one(kind, stated, says):
    finder = BoardFinder(parse_board(stated, "55mm"))
    assert finder.find(photograph(replace(LARGE, kind=kind).picture(60), CAMERA, LARGE), thorough=True) is None
    assert "7x5" in finder.advice and says in finder.advice


@pytest.mark.parametrize("square", ["25mm", " 2,5 CM", "0.025", ".025m", "2.5e-2"])
def test_a_board_however_it_is_typed(square):
    board = parse_board("6 X 9", square)
    assert (board.columns, board.rows, board.square, board.unit) == (9, 6, pytest.approx(0.025), "m")


def test_a_bare_length_too_large_for_metres_has_no_unit():
    assert parse_board("9x6", "25") == Board(9, 6, 25, unit="")


@given(st.text("0123456789xX ,-", max_size=6) | st.text(), st.text("0123456789.,e-mcin ", max_size=8) | st.text())
def test_any_text_gives_a_board_or_a_message(corners, square):
    for size in (corners, "9x6"):
        with suppress(AptuiError):
            assert np.isfinite(parse_board(size, square).points).all()


@pytest.mark.parametrize("options", [[], ["--charuco"]])
@pytest.mark.parametrize("suffix", ["svg", "pdf"])
def test_the_printed_board_is_found_at_its_true_size(tmp_path, run, options, suffix):
    path, scale = tmp_path / f"board.{suffix}", 3
    assert "--board 9x6 --square 25mm" in run("board", "-o", path, *options).out
    if suffix == "svg":
        page = ElementTree.parse(path).getroot()
        assert (page.get("width"), page.get("viewBox")) == ("297.0mm", "0 0 297.0 210.0")
        boxes = np.array(re.findall(r"M(\S+) (\S+?)h(\S+?)v(\S+?)h", page[1].get("d")), float)
    else:
        assert "[0 0 841.890 595.276]" in path.read_text()
        boxes = np.array(re.findall(r"(\S+) (\S+) (\S+) (\S+) re", path.read_text()), float)
        boxes[:, 1] = 210 - boxes[:, 1] - boxes[:, 3]
    image = np.full((210 * scale, 297 * scale), 255, np.uint8)
    for x, y, width, height in boxes * scale + 0.01:
        image[round(y) : round(y + height), round(x) : round(x + width)] = 0
    finder = BoardFinder(Board())
    corners = finder.find(cv2.GaussianBlur(image, (0, 0), 1))
    assert (corners[-1] - corners[0]) / scale == pytest.approx([200, 125], abs=0.2)
    assert finder.board.kind == ("charuco" if options else "chessboard")


def test_a_board_that_cannot_be_printed_true_is_refused(tmp_path, run):
    assert "up to 26mm" in run("board", "--square", "40mm", "-o", tmp_path / "a.pdf").err
    assert "as in 25mm" in run("board", "--square", "25", "-o", tmp_path / "a.pdf").err
    assert ".pdf or .svg" in run("board", "-o", tmp_path / "a.png").err
    assert not list(tmp_path.iterdir())
