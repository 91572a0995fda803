"""A CSV file gives the same table, notes and errors in many chunks as in one."""

import pytest

import catsieve as cs
from catsieve import limits
from catsieve.inputs import packing
from catsieve.inputs.files import column_types
from catsieve.inputs.files.opening import read_file
from catsieve.inputs.files.options import File
from tests.inputs.files.grids.test_delimited import EXPECTED, SAME_TABLE


def outcome(file, **wishes):
    try:
        sheet = read_file(file, **wishes)
    except cs.DataError as error:
        return str(error)
    return sheet.frame.schema, sheet.frame.rows(), sheet.notes


def lines(count, line="{0},{1},k{1}"):
    return "".join(line.format(at + 1, at % 7) + "\n" for at in range(count))


HEADER = "a,b,c\n"
UNTIDY = {
    "short row": HEADER + lines(300) + "1,2\n" + lines(300),
    "long row": HEADER + lines(300) + "1,2,3,4\n" + lines(300),
    "blank rows": HEADER + lines(300) + "\n,,\n" + lines(300) + "\n\n",
    "total": HEADER + lines(600) + "180300,,Total\n",
    "false total": HEADER + lines(600) + "7,,Total\n",
    "footnote": "Title\n\n" + HEADER + lines(600) + "\nSource: a survey\n",
    "dashes": HEADER + "-,-,\n" + lines(600),
    "units": HEADER + "kg,cm,\n" + lines(600),
    "late label": HEADER + lines(600) + "many,2.5, k1\n",
    "late unnamed": "a,b,c,,\n" + lines(600, "{0},{1},k,,") + "1,2,k,,x\n",
    "quoted lines": HEADER + lines(600, '{0},{1},"say ""hi"",\nthen\n""go"""'),
    "stray quotes": HEADER + '1,2,5" disk\n' + lines(600, '{0},{1},"x\ny"'),
    "open quote": HEADER + lines(300) + '1,2,"x\n' + lines(30),
    "crlf": (HEADER + lines(600)).replace("\n", "\r\n"),
    "late day": HEADER + lines(600, "{0},{1},01/02/2024") + "1,1,13/02/2024\n",
    "no day": HEADER + lines(600, "{0},{1},01/02/2024"),
    "header only": HEADER,
}


@pytest.mark.parametrize("name", [*UNTIDY, *SAME_TABLE])
def test_a_large_csv_is_read_by_the_rules_for_a_small_one(name, tmp_path, monkeypatch):
    text = (UNTIDY | SAME_TABLE)[name]
    (path := tmp_path / "table.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    expected = outcome(File(path))
    monkeypatch.setattr(limits, "CHUNK_BYTES", min(1001, len(text) - 1))
    assert outcome(File(path)) == expected


@pytest.mark.parametrize("usual", ["{0}", "{0}.0", "{0}.25", "1.{0:03}", "${0}", "x{0}", "date"])
def test_one_odd_value_among_very_many_is_noticed(usual, tmp_path, monkeypatch):
    if usual == "date":
        values = [f"2024-01-{at % 28 + 1:02} {at // 60 % 24:02}:{at % 60:02}" for at in range(999)]
    else:
        values = [usual.format(at) for at in range(999)]
    odd = ["007", "7.5", "5%", "NA", "x", " 12 ", "2024-01-15 09:71", "9" * 19, "1e999", "2,5"]
    for value in odd:
        cells = [*values[:900], value, *values[900:]]
        (path := tmp_path / "t.csv").write_text("a\tb\n" + "".join(f"{c}\t1\n" for c in cells))
        expected = outcome(File(path))
        with monkeypatch.context() as patch:
            patch.setattr(limits, "CHUNK_BYTES", path.stat().st_size // 3)
            patch.setattr(column_types, "MOST_VALUES_IN_FULL", 50)
            assert outcome(File(path)) == expected, value


ODD_AMONG_FRACTIONS = (
    *("007", "01.5", "-01.5", "00.5", "-00", "0", "-0", "0e3", "+01", "+1.5", ".5", "-.5", "5."),
    *("9007199254740993", "1e400", "1e-400", "1E005", "inf", "-inf", "nan", "NA", "n/a", "many"),
    *(" 1.5", "1.5 ", "1_0", "0x1F", "1.5f", "5%", '"1,5"'),
)


@pytest.mark.parametrize("odd", ODD_AMONG_FRACTIONS)
@pytest.mark.parametrize("chunk_bytes", [12_001, 1 << 20])
def test_an_odd_value_among_fractions_counts_wherever_it_is(
    odd, chunk_bytes, tmp_path, monkeypatch
):
    def read(at):
        rows = [f"{row},{row}.25\n" for row in range(2000)]
        rows.insert(at, f"2000,{odd}\n")
        (path := tmp_path / "table.csv").write_text("row,x\n" + "".join(rows))
        return read_file(File(path)).frame.sort("row")["x"].to_list()

    monkeypatch.setattr(limits, "CHUNK_BYTES", chunk_bytes)
    assert read(at=1700) == read(at=100)


def test_a_large_file_is_decoded_and_names_a_row_that_is_no_number(tmp_path, monkeypatch):
    (path := tmp_path / "t.csv").write_text(HEADER + lines(600) + "é,1,k\n", "utf-16")
    expected = outcome(File(path, encoding="utf-16"))
    monkeypatch.setattr(limits, "CHUNK_BYTES", 1000)
    assert outcome(File(path, encoding="utf-16")) == expected
    assert "row 601 holds 'é'" in outcome(File(path, encoding="utf-16"), numeric=["a"])


@pytest.mark.parametrize("form", ["clean", "bare title", "decimal commas", "day first"])
def test_each_row_may_be_a_chunk(read_content, monkeypatch, form):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 10)
    assert read_content(SAME_TABLE[form]).frame.equals(EXPECTED)


def test_chunks_that_are_cut_unread_lose_no_row_and_number_their_lines(read_content, monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 2**20 + 99)
    text = HEADER + lines(4000, "{0},{1}," + "k" * 999)
    assert read_content(text).frame["a"].to_list() == list(range(1, 4001))
    with pytest.raises(cs.FileError, match="Line 4002 has 2 fields"):
        read_content(text + "1,2\n")


@pytest.mark.parametrize("chunk_bytes", [10**7, 250_000])
def test_a_file_that_is_held_is_as_one_that_is_not(tmp_path, monkeypatch, chunk_bytes):
    text = "n,b,word,truth\n" + lines(40_000, "1,{1},k{1},TRUE") + "1,1, k1,NA\n40001,,Total,\n"
    (path := tmp_path / "t.csv").write_text(text.replace(",0,", ",NA,"))
    monkeypatch.setattr(limits, "CHUNK_BYTES", chunk_bytes)
    monkeypatch.setattr(packing, "FEWEST_ROWS_TO_PACK", 100)

    def answers():
        chosen = File(path, where="word LIKE 'k%' AND b > 1")
        return outcome(File(path)), cs.rank(path, "b").to_dict(), cs.rank(chosen, "b").to_dict()

    held = answers()
    assert held[0][1][-1] == (1, 1, "k1", None)
    monkeypatch.setattr(limits, "MOST_BYTES_HELD", 0)
    assert answers() == held
