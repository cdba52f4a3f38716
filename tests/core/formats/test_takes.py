import csv
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aptui.core.errors import AptuiError
from aptui.core.formats import csv_writing
from aptui.core.formats.reading import cells, motions, table
from aptui.core.formats.takes import read_takes, write_takes
from aptui.core.motion import Take
from tests.core.formats.samples import contents, saved

HEADER = "id,label,t,x,y"
ROWS = ["a,café,0,1500.5,-2", "a,café,0.5,2.25,3", "a,café,1,3.5,4", "7,NA,0,7,8", "7,NA,0.5,9,1"]
CLEAN = "\n".join([HEADER, *ROWS, ""])
EXPECTED = [("a", "café", [0, 0.5, 1], [[1500.5, -2], [2.25, 3], [3.5, 4]]), ("7", "NA", [0, 0.5], [[7, 8], [9, 1]])]
CONTINENTAL = CLEAN.replace(",", ";").replace(".", ",")
SAVED_AS = {
    "byte order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "decimal commas": "sep=;\n" + CONTINENTAL,
    "decimal commas and thousands": CONTINENTAL.replace("1500", "1.500"),
    "thousands": CLEAN.replace("1500.5", '"1,500.5"'),
    "quoted decimal commas": "\n".join('"' + line.replace(";", '","') + '"' for line in CONTINENTAL.split()),
    "aligned with spaces": "\n".join("  " + line.replace(",", "   ") for line in CLEAN.split()),
    "spaces after commas": CLEAN.replace(",", ", "),
    "title, comments and blanks": "\n".join(["Day 1", "", HEADER, ROWS[0], "# pause", ",,,,", "  ", *ROWS[1:], "", ""]),
    "two files end to end": "\n".join([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "other names": "\n".join(["Trial,Action,Time (s),Pos X,Pos Y", *ROWS]),
    "a row of units": "\n".join([HEADER, ",,s,,", *ROWS]),
    "a row of totals": CLEAN + "Total,,2,1522.25,14\n",
    "a code fence": f"```csv\n{CLEAN}```\n",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "columns in reverse": "\n".join(",".join(line.split(",")[::-1]) for line in CLEAN.split()),
    "rows interleaved": "\n".join([HEADER, *(ROWS[n] for n in (1, 4, 0, 3, 2))]),
    "a label on the first row only": CLEAN.replace("café,0.5", ",0.5").replace("café,1", ",1"),
    "a typographic minus": CLEAN.replace("-", "\u2212"),
    "a separate accent": CLEAN.replace("é", "e\u0301", 1),
}


def summary(takes):
    return [(take.id, take.label, take.times.tolist(), take.positions.tolist()) for take in takes]


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """Also treats every table as a large one, read in blocks of a row or two."""
    if request.param == "large":
        for name, size in (("SMALL_TABLE", 0), ("BLOCK_BYTES", 20), ("FIRST_BLOCK_BYTES", 0)):
            monkeypatch.setattr(cells, name, size)


@pytest.mark.parametrize("way", SAVED_AS)
def test_every_way_of_saving_gives_the_same_takes(tmp_path, any_size, way):
    assert summary(read_takes(saved(tmp_path, SAVED_AS[way]))) == EXPECTED


def test_everything_survives_a_round_trip_at_map_coordinates_and_clock_times(tmp_path, any_size, monkeypatch):
    monkeypatch.setattr(csv_writing, "BATCH_ROWS", 4)
    rng = np.random.default_rng(0)
    times, positions = 1.7e9 + np.arange(5) / 30, rng.normal([5e5, 6e6, 0], 1, (5, 3))
    extras = {name: rng.random(5) for name in ("time", "score", "frame", "=grip", "cup.x", "cup.y")}
    extras["time"][2] = np.nan
    takes = [
        Take("007", times, positions, 'two\nlines, "quoted"', "left hand", "día 1.mp4", "m", extras),
        Take("007", times, positions / 3, "", "right hand"),
        Take("#2", times, positions / 7, " padded "),
    ]
    write_takes(takes, tmp_path / "takes.csv")
    assert [contents(take) for take in read_takes(tmp_path / "takes.csv")] == [contents(take) for take in takes]


@given(st.text(min_size=1).map(lambda text: unicodedata.normalize("NFC", text)))
def test_any_text_comes_back_unchanged(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("text") / "takes.csv"
    write_takes([Take(text, np.arange(2.0), np.eye(2), text, text, text, text)], path)
    [take] = read_takes(path)
    assert {take.id, take.label, take.object, take.origin, take.unit} == {text}


@pytest.mark.parametrize("label", ["=1+1", "+x", "-x", "@x", "'x", "\t=1"])
def test_a_spreadsheet_sees_text_and_not_a_formula(tmp_path, label):
    write_takes([Take("a", np.arange(2.0), -np.ones((2, 2)), label)], tmp_path / "takes.csv")
    with (tmp_path / "takes.csv").open(newline="") as file:
        assert list(csv.reader(file))[1] == ["a", f"'{label}", "0.0", "-1.0", "-1.0"]
    assert read_takes(tmp_path / "takes.csv")[0].label == label


def test_takes_with_one_id_stay_apart(tmp_path):
    write_takes([Take(name, np.arange(2.0), np.eye(2)) for name in ("a", "a", "a-2", "", "a")], tmp_path / "t.csv")
    assert [take.id for take in read_takes(tmp_path / "t.csv")] == ["a", "a-3", "a-2", "take-1", "a-4"]


def test_2d_and_3d_takes_cannot_share_a_file(tmp_path):
    with pytest.raises(AptuiError, match="2D and some 3D"):
        write_takes([Take("a", np.arange(2.0), np.ones((2, n))) for n in (2, 3)], tmp_path / "t.csv")
    assert not list(tmp_path.iterdir())


def test_damage_is_repaired_and_counted(tmp_path, any_size, caplog):
    text = "id,t,x,y\na,2,5,5\na,0,1,1\na,1,n/a,2\na,0,3,3\na,3,inf,\nlone,0,1,1\nempty,,,\n"
    assert summary(read_takes(saved(tmp_path, text))) == [
        ("a", "", [0, 2], [[2, 2], [5, 5]]),
        ("lone", "", [0], [[1, 1]]),
        ("empty", "", [], []),
    ]
    assert all(part in caplog.text for part in ("3 samples with a missing value", "Sorted 1", "Merged 1"))


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("time_ms", "0", "500"),
        ("t [ns]", "0", "500000000"),
        ("timestamp", "1700000000000", "1700000000500"),
        ("time", "12:59:59.75", "13:00:00.25"),
        ("time", "2024-01-31T10:00:00Z", "2024-01-31 11:00:00.5+01:00"),
    ],
)
def test_times_become_seconds(tmp_path, any_size, name, first, second):
    assert read_takes(saved(tmp_path, f"{name},x,y\n{first},1,1\n{second},2,2\n"))[0].duration == 0.5


def test_a_row_of_empty_cells_is_a_lost_frame_and_a_blank_line_is_not(tmp_path, any_size):
    [take] = read_takes(saved(tmp_path, "x (mm),y (mm),z\n1,1,\n,,\n\n2,2,\n"), fps=10)
    assert (take.times.tolist(), take.unit, take.dimensions) == ([0, 0.2], "mm", 2)


def test_a_column_of_text_is_left_out_and_named(tmp_path, any_size, caplog):
    [take] = read_takes(saved(tmp_path, "t,x,y,grip,note\n0,1,1,0.5,\n1,2,2,0.6,\n2,3,3,0.7,slipped\n"))
    assert list(take.extras) == ["grip"]
    assert "line 4: note is 'slipped'" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("9,1", "9,one"), "line 6: y is 'one'"),
        (CLEAN.replace("3.5", "3,5"), "line 4 has 6 cells"),
        (CLEAN.replace("7,NA,0.5", '7,"NA,0.5'), "line 6 cannot be split"),
        (CLEAN.replace("café,1", "tea,1"), "labels 'café' and 'tea'.*id=id\\+label"),
        (CLEAN.replace("a,café,1", ",café,1"), "1 row with no id"),
        ("t\tx\ty\n0\t1,234\t1\n1\t2,345\t2\n", "line 2: x is '1,234', which may or may not mark thousands"),
        ("t;x;y\n0,5;1;1\n1;2.345;2\n", "line 3: x is '2.345', which may"),
        ("time,x,y\n01/02/2024,1,1\n", "line 2: time is '01/02/2024', not seconds"),
        ("time,timestamp,x,y\n0,0,1,1\n", r"could be t: time \(1\), timestamp \(2\)"),
        ("Zeit,Ost,Nord\n0,1,1\n", r"Zeit \(1\), Ost \(2\), Nord \(3\).*--columns"),
        ("frame,x,y\n0,1,1\n", "--fps"),
        ("t,x (m),y (mm)\n0,1,1\n", "different units"),
        ("run,t,x,y\n1,0,1,1\n1,1,2,2\n2,0,5,5\n2,1,6,6\n", "start again.*--columns id=.*run"),
        (HEADER, "no rows"),
        ("", "no rows"),
        ("Dear diary,\nnothing moved.", "no table of positions"),
        ("PK\x03\x04\x14\0\0\0", "not a text table"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, any_size, text, message):
    with pytest.raises(AptuiError, match=f"table.csv.*{message}"):
        read_takes(saved(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "columns", "ids"),
    [
        ("Zeit,Ost,Nord\n0,1,2\n1,3,4\n", "t=zeit, x=Ost, y=3", ["table"]),
        ("0 1 2\n1 3 4\n", "t=1,x=2,y=3", ["table"]),
        ("time,timestamp,x,y\n9,0,1,2\n9,1,3,4\n", "t=2", ["table"]),
        ("who,run,t,x,y\nA,1,0,1,2\nA,1,1,3,4\nA,2,0,0,0\nB,1,0,0,0\n", "id=who+run", ["A:1", "A:2", "B:1"]),
        ("label,t,x,y\nup,0,1,2\nup,1,3,4\ndown,2,0,0\n", "id=label", ["up", "down"]),
    ],
)
def test_columns_settle_what_names_do_not(tmp_path, any_size, text, columns, ids):
    takes = read_takes(saved(tmp_path, text), columns=columns)
    assert [take.id for take in takes] == ids
    assert summary(takes)[0][2:] == ([0, 1], [[1, 2], [3, 4]])


@pytest.mark.parametrize("options", [{"fps": 0}, {"min_confidence": np.nan}, {"columns": "w=1"}, {"columns": "x=99"}])
def test_a_bad_option_is_refused(tmp_path, options):
    with pytest.raises(AptuiError):
        read_takes(saved(tmp_path, CLEAN), **options)


@pytest.mark.parametrize(
    ("module", "limit"),
    [(table, "LARGEST_FILE"), (table, "MOST_COLUMNS"), (table, "MOST_ROWS"), (motions, "MOST_TAKES")],
)
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(AptuiError, match="which is the limit"):
        read_takes(saved(tmp_path, CLEAN))


def test_a_folder_gives_one_take_a_file_labelled_by_subfolder(tmp_path, caplog):
    for name in ("wave/take10.csv", "wave/take2.CSV", "point/take2.txt", "wave/._take2.csv"):
        saved(tmp_path, "t,x,y\n0,1,1\n1,2,2\n", name)
    saved(tmp_path, "Recorded in spring.", "README.txt")
    assert [(take.id, take.label, take.origin) for take in read_takes(tmp_path)] == [
        ("point/take2", "point", "point/take2.txt"),
        ("wave/take2", "wave", "wave/take2.CSV"),
        ("wave/take10", "wave", "wave/take10.csv"),
    ]
    assert "README.txt" in caplog.text


def test_a_faulty_file_in_a_folder_is_not_passed_over(tmp_path):
    saved(tmp_path, "t,x,y\n0,1,1\n1,2,2\n", "good.csv")
    saved(tmp_path, "t,x,y\n0,1,1\n1,2,two\n", "bad.csv")
    with pytest.raises(AptuiError, match=r"bad\.csv, line 3"):
        read_takes(tmp_path)
