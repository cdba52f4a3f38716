"""Whatever a file holds, reading gives clean takes or a message, and the same by either route through the reader."""

from unittest.mock import patch

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from aptui.core.errors import AptuiError
from aptui.core.formats.reading import cells
from aptui.core.formats.takes import read_takes
from aptui.core.formats.tracks import read_tracks
from tests.core.formats.samples import EXPORTS, contents, saved

OWN = (
    'id,label,t,x,y,grip\na,"up, left",0,1,2,0\na,"up, left",1,2,3,1\nb,,0,5,5,\nb,,1,6,6,\n',
    "object,frame,t,x,y,status\nball,0,0,1,2,seen\ncup,0,0,5,5,seen\nball,1,0.1,2,3,filled\n",
    "id;t;x;y\na;0;1,5;2\na;0,5;2,5;3\na;1;3,5;4\n",
)
PIECES = [*",;\t \"'\n\r#-.0e\0é", "\r\n", "", "nan", "inf", "1e999", "x", "t", "12:30", "1,234", "1.234", "9" * 30]


@st.composite
def damaged(draw):
    text = draw(st.sampled_from([*OWN * 3, *(text for text, _, _ in EXPORTS.values())]))
    for _ in range(draw(st.integers(1, 3))):
        start = len(text) - draw(st.integers(0, len(text)))
        text = text[:start] + draw(st.sampled_from(PIECES)) + text[start + draw(st.sampled_from([0, 0, 1, 1, 3, 40])) :]
    return text


def outcome(read, path):
    try:
        motions = read(path, point="all", fps=10)
    except AptuiError as error:
        assert str(path) in str(error)
        return str(error)
    for motion in motions:
        assert np.isfinite(motion.positions).all()
        assert (np.diff(motion.times) > 0).all()
        assert all(len(column) == len(motion) for column in (motion.positions, *motion.extras.values()))
    return [contents(motion) for motion in motions]


@settings(max_examples=400)
@given(damaged(), st.sampled_from([read_takes, read_tracks]))
def test_a_damaged_table_reads_the_same_small_or_large(tmp_path_factory, text, read):
    path = saved(tmp_path_factory.getbasetemp(), text)
    small = outcome(read, path)
    with patch.multiple(cells, SMALL_TABLE=0, FIRST_BLOCK_BYTES=0):
        large = outcome(read, path)
    assert large == small or isinstance(large, str) is isinstance(small, str) is True


@settings(max_examples=150)
@given(st.binary(max_size=200) | st.lists(st.sampled_from([*PIECES, "y", "frame#", "coords"])).map("".join))
def test_noise_gives_takes_or_a_message(tmp_path_factory, content):
    assert outcome(read_takes, saved(tmp_path_factory.getbasetemp(), content))
