import bz2
import contextlib
import csv
import gzip
import io
import lzma
import subprocess
import sys
import zipfile
from datetime import date

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from catsieve import read
from catsieve.errors import CatsieveError, ColumnError, DataError, FileError, OptionError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CLEAN = """\
town,age,income,joined
São Paulo,34,1234.5,2024-01-15
NA,51,-20.25,2024-02-03
"Ely, UK",,0.5,2023-12-25
Oslo,28,100,2022-07-04
"""
EXPECTED = pl.DataFrame(
    {
        "town": ["São Paulo", "NA", "Ely, UK", "Oslo"],
        "age": [34, 51, None, 28],
        "income": [1234.5, -20.25, 0.5, 100.0],
        "joined": [date(2024, 1, 15), date(2024, 2, 3), date(2023, 12, 25), date(2022, 7, 4)],
    }
)
ROWS = list(csv.reader(CLEAN.splitlines()))
shared_folder = settings(suppress_health_check=list(HealthCheck))


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


SAME_TABLE = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "tabs": saved(ROWS, delimiter="\t"),
    "bars": saved(ROWS, delimiter="|"),
    "all quoted": saved(ROWS, quoting=csv.QUOTE_ALL),
    "decimal commas": saved(ROWS, delimiter=";").replace(".", ",").replace("1234", "1.234"),
    "sep line": "sep=;\n" + saved(ROWS, delimiter=";"),
    "blank rows": "\n" + CLEAN.replace("\nNA", "\n\n  \nNA") + "\n\n",
    "a row of spaces": CLEAN.replace("\nNA", "\n , , , \nNA"),
    "a row of wide spaces": CLEAN.replace("\nNA", "\n\u2003,\u00a0,\u00a0,\u00a0\nNA"),
    "bare separators": CLEAN.replace("\nNA", "\n,,,\nNA") + ",,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("d,\n", "d\n"),
    "bare title": "Members\n" + CLEAN,
    "padded title": "Members,,,\n,,,\n" + CLEAN,
    "title over semicolons": "Members, 2024\n\n" + saved(ROWS, delimiter=";"),
    "details": "Exported,2024-05-01\nBy,Sales\n\n" + CLEAN,
    "footnote": CLEAN + "Source: the register\n",
    "padded footnote": CLEAN + ",,,\nSource: the register,,,\n",
    "dashes for units": CLEAN.replace("joined\n", "joined\n,-,-,\n"),
    "totals": CLEAN + "Total,113,1314.75,\n",
    "spaces": CLEAN.replace(",", " , ").replace("Ely ,  UK", "Ely, UK").replace('\n"', '\n "'),
    "invisible differences": CLEAN.replace("ão P", "a\u0303o\u00a0P").replace("Oslo", "Oslo\0"),
    "day first": CLEAN.replace("2024-01-15", "15/01/2024").replace("2024-02-03", "03/02/2024"),
    "month first": CLEAN.replace("2024-01-15", "1/15/2024").replace("2024-02-03", "2/3/2024"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "zstd": zstd.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_saved_forms_give_the_same_table(read_content, form):
    assert_frame_equal(read_content(SAME_TABLE[form]).frame, EXPECTED)


@pytest.mark.parametrize("form", ["bare title", "footnote", "padded footnote", "totals"])
def test_text_that_is_left_out_is_noted(read_content, form):
    assert "left out" in read_content(SAME_TABLE[form]).notes[0]
    assert read_content(CLEAN).notes == []


def test_read_gives_notes_as_warnings(tmp_path):
    (path := tmp_path / "a [1].csv").write_bytes(SAME_TABLE["bare title"].encode())
    with pytest.warns(UserWarning, match="Members"):
        assert_frame_equal(read(path), EXPECTED)


def test_zip_and_standard_input(read_content, monkeypatch):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", CLEAN)
    assert_frame_equal(read_content(packed.getvalue(), "table.zip").frame, EXPECTED)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(SAME_TABLE["gzip"])))
    assert_frame_equal(read("-"), EXPECTED)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_asked_for(read_content, encoding):
    with pytest.raises(FileError, match="--encoding"):
        read_content(CLEAN.encode(encoding))
    assert_frame_equal(read_content(CLEAN.encode(encoding), encoding=encoding).frame, EXPECTED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("a,b\n1,2\n3,4,5\n", "Line 3 has 3 fields"),
        ("a,b\n" + "1,2\n" * 500 + "3,4,\n", "Line 502 has 3 fields"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 has 2 fields"),
        ("a,b,c\n1,2,3\n4,5,6\n7\n", "Line 4 has 1 field"),
        ("a,b\nx,1,2\ny,3,4\n", "Line 2 has 3 fields"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "--header-row"),
        ('a,b\n1,"x\n2,y\n3,z\n', "Line 2 has a quote"),
        ('a,b\n"x,1\n"y,2\nz,3\n', "Line 2 has a quote"),
        ("a,b\nkg,m\n1,2\n3,4\n5,6\n", "units"),
        ("a,b\n,kg\nx,2\ny,4\nz,6\n", "units"),
        ('a,b\nx,"1,3"\ny,2\n', "list of codes.*--decimal"),
        ("a;b\nx;1.234\ny;2.500\n", "'1.234'.*--decimal"),
        ("a\tb\nx\t1,234\ny\t2,500\n", "'1,234'.*--decimal"),
        ("a,b\nx,01/02/2024\n", "'01/02/2024'.*--dates"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_doubtful_files_are_refused(read_content, content, message):
    with pytest.raises(FileError, match=message):
        read_content(content)


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        ("a;b\nx;1.234\n", {"decimal": ","}, [1234]),
        ("a;b\nx;1.234\n", {"decimal": "."}, [1.234]),
        ("a;b\n0,5;1.234\n", {}, [1234]),
        ("a;b\n0.5;1.234\n", {}, [1.234]),
        ('a,b\n0.5,"1,3"\n', {}, ["1,3"]),
        ('a,b\nx,"1,3"\n', {"decimal": ","}, [1.3]),
        ('a,b\nx,"7,3"\n', {}, [7.3]),
        ("a,b\nx,1\ny,2\nTotal,9\n", {}, [1, 2, 9]),
        ("a,b\nx,1.234\n", {}, [1.234]),
        ('a,b\nx,"1,234"\n', {}, [1234]),
        ("a,b\nx,01/02/2024\n", {"dates": "month-first"}, [date(2024, 1, 2)]),
        ("a,b\n31/01/2024,01/02/2024\n", {}, [date(2024, 2, 1)]),
        ("a,b\nx,01/02/2024\n", {"nominal": ["b"]}, ["01/02/2024"]),
        ("a b\nx   1\n", {"separator": " "}, [1]),
        ("x,y\na,b\n1,2\n", {"header_row": 2}, [2]),
        ("1,2\n3,4\n", {"header_row": 0}, [2, 4]),
        ("a,b\nx,p;q;r\ny,q;r;s\n", {}, ["p;q;r", "q;r;s"]),
        (",b\n0,x\n1,y\n", {}, ["x", "y"]),
        ('a,b\n1,5" nail\n2,6" nail\n', {}, ['5" nail', '6" nail']),
        ("a,b\n1,007\n2,07\n3,7\n", {}, ["007", "07", "7"]),
        ("a,b\n1,None\n2,NA\n", {}, ["None", "NA"]),
        ("a,b\n1,?\n2,NA\n3,4\n", {}, [None, None, 4]),
        ("a,b\n1,F\n2,F\n", {}, ["F", "F"]),
        ("a,b\n1,TRUE\n2,false\n3,NA\n", {}, [True, False, None]),
        ("a,b\n1,250.1\n2,250.10\n", {"nominal": "all"}, ["250.1", "250.10"]),
        ("a,b\n1,1\n2,1.0\n", {"nominal": "all"}, ["1", "1.0"]),
        ("a,b\n1,1\n2,\n3,3\n", {"nominal": ["b", "absent"]}, [1, None, 3]),
        ("a,b\n1,NA\n2,\n", {"numeric": ["b", "absent"]}, [None, None]),
        ("*,^b$\nx, 1\n", {}, [1]),
        ("a,b\n", {}, []),
    ],
)
def test_last_column(read_content, content, options, values):
    found = read_content(content, **options).frame.to_series(-1).to_list()
    assert [(type(each), each) for each in found] == [(type(each), each) for each in values]


def test_a_late_label_loses_nothing(read_content):
    values = [*map(str, range(60_000)), "many"]
    sheet = read_content("\n".join(["n", *values]))
    assert sheet.frame["n"].to_list() == values
    assert "'many'" in sheet.notes[0]


@pytest.mark.parametrize(
    ("late", "value"), [("007", "007"), ("NaN", None), (" 2.5", 2.5), ("1 000", 1000.0)]
)
def test_a_late_oddity_among_fractions_is_seen(read_content, late, value):
    content = "\n".join(["x", *(f"{n}.5" for n in range(2000)), late])
    assert read_content(content).frame["x"][-1] == value


def test_numeric_names_the_column_row_and_value(read_content):
    with pytest.raises(DataError, match=r"'b'.*row 2 holds 'many'"):
        read_content("a,b\nx,1\ny,many\n", numeric=["b"])


def test_duplicate_names(read_content):
    with pytest.raises(ColumnError, match="'w'"):
        read_content("w,x,w \n1,2,3\n")


@pytest.mark.parametrize(
    "options",
    [{"separator": "::"}, {"decimal": ";"}, {"dates": "iso"}, {"encoding": "x"}, {"sheet": "A"}],
)
def test_bad_options(read_content, options):
    with pytest.raises(OptionError, match=f"--{next(iter(options))}"):
        read_content(CLEAN, **options)


def test_absent_file_and_folder(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(FileError, match="Cannot read"):
            read(path)


def test_options_import_nothing_heavy():
    check = "import sys, catsieve.inputs.files.options; sys.exit('polars' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


labels = st.text('ab ,;|"\n\té', max_size=6).map(lambda text: f"x{text}x")


@shared_folder
@given(
    st.lists(st.tuples(labels, st.integers(-(2**63), 2**63 - 1), labels), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
)
def test_written_tables_come_back(read_content, rows, separator):
    content = saved([("p", "q", "r"), *rows], delimiter=separator)
    assert read_content(content).frame.rows() == rows


@settings(shared_folder, max_examples=200)
@given(st.lists(st.sampled_from([*',,;\t"\n\n\r 01.-a\0\ufeff', "NA", "Total", "1/2/2024"])))
def test_any_text_gives_a_table_or_our_own_error(read_content, pieces):
    with contextlib.suppress(CatsieveError):
        frame = read_content("".join(pieces)).frame
        assert all(frame.columns)
        assert frame.height <= pieces.count("\n") + pieces.count("\r")
