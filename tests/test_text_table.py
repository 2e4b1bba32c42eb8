import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deadreckon import text_table
from deadreckon.errors import InputError
from deadreckon.text_table import as_text_cell, read_table

CLEAN = "time,player,x\n0.5,Player 1,-1352.25\n1.0,#2,7\n"
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def table(tmp_path):
    def read(text, *required):
        (tmp_path / "t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / "t.csv", required)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n , ,\n"),
        CLEAN.replace("time,player,x", "Time ,PLAYER,X"),
        CLEAN.replace("-", "−"),
        "\ufeff" + CLEAN,
        "Match 7, round 2\n\n# exported\n" + CLEAN + "# the end\n",
        "sep=;\n" + SEMICOLONS,
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("x\n", "x\ns,,units\n"),
        "time,player,x\n1970/01/01 00:00:00.5,Player 1,-1352.25\n1970/01/01 00:00:01,#2,7\n",
        '"time","player","x"\n"0,5","Player 1","-1352,25"\n"1,0","#2","7"',
        'time  player  x\n 0.5  "Player 1"  -1352.25\n 1.0  #2  7\n',
        "x,team,player,time\n-1352.25,a,Player 1,0.5\n7,b,#2,1.0\n",
        "time,player,x\n1970-01-01 00:00:00.5,Player 1,-1352.25\n1970-01-01T02:00:01+02:00,#2,7\n",
    ],
)
def test_every_way_of_saving_gives_the_same_values(table, text):
    found = table(text, "time", "player", "x")
    assert found.seconds("time").tolist() == [0.5, 1.0]
    assert found.text("player").tolist() == ["Player 1", "#2"]
    assert found.numbers("x").tolist() == [-1352.25, 7.0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "missing: time, x"),
        ("time,y\n1,2\n", "missing: x"),
        ("time,x\n", "no rows"),
        ("time,x\n1,2\n\n3\n", "line 4: it has 1 columns"),
        ("time,x\n1,1,234.5\n", "line 2: it has 3 columns"),
        ("time,x\n1,n/a\n", "line 2: 'n/a' in column 'x'"),
        ("time,x\n1,inf\n", "'inf'"),
        ("time,x\n1,\n", "line 2"),
        ("time;x\n1;1,234\n", "thousands"),
        ("time;x\n0,5;1.234\n", "thousands"),
        ("time,x,X\n1,2,3\n", "more than one column"),
        ("time,x\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(table, text, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        table(text, "time", "x").numbers("x")


def test_empty_cells_can_be_allowed(table):
    np.testing.assert_array_equal(table("a,b\n1,\n2,3\n", "a").numbers("b", allow_empty=True), [np.nan, 3])


@pytest.mark.parametrize("separator", [" ", "\t", ";", " \t "])
@pytest.mark.parametrize("mark", ".,")
def test_numbers_without_a_header(table, separator, mark):
    values = np.random.default_rng(0).normal(size=(300, 3))
    rows = "".join(separator.join(f"{value:.17e}".replace(".", mark) for value in row) + "\n" for row in values)
    found = table("Run 3\nExported 2024-01-02 10:00\n" + rows)
    np.testing.assert_array_equal(np.column_stack([found.numbers(column) for column in range(3)]), values)


@pytest.mark.parametrize("cell", ["n/a", "#N/A", "#DIV/0!", "#VALUE!"])
def test_a_damaged_first_row_is_not_taken_for_a_header_or_a_comment(table, cell):
    with pytest.raises(InputError, match="line 1"):
        table(f"{cell},2,3\n4,5,6\n").numbers(0)


def test_the_header_is_told_from_groups_and_units(table):
    assert table("when,where,where\ntime,x,y\ns,m,m\n1,2,3\n").names == ("time", "x", "y")


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(text_table.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / "big.csv")


@given(text=st.text(alphabet='0123456789.,;"# \t\n\r\0-e:Tx', max_size=200))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzz.txt"
    path.write_text(text)
    try:
        found = read_table(path)
        assert np.isfinite(found.seconds(0)).all()
    except InputError as error:
        assert "fuzz.txt" in str(error)


def test_formulas_stay_text():
    assert [as_text_cell(text) for text in ("=1+1", "@a", "ann")] == ["'=1+1", "'@a", "ann"]
