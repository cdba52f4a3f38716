import os

import pytest

from aptui.core.errors import AptuiError
from aptui.core.files import read_text, write_text


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    path = tmp_path / "huge.json"
    path.touch()
    os.truncate(path, 10**11)
    with pytest.raises(AptuiError, match=r"huge\.json is over 2,000 MB"):
        read_text(path)


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    path = tmp_path / "private.toml"
    path.touch(0o600)
    write_text(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(AptuiError, match="pipe or device"):
        write_text(tmp_path / "pipe", "text")
    assert [path.is_fifo() for path in tmp_path.iterdir()] == [True]
