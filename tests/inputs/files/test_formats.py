import io
import json
import sys
from datetime import UTC, date, datetime, time, timedelta

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import catsieve as cs
from catsieve.errors import DataError, FileError, MissingExtraError
from catsieve.inputs.files.opening import read_file
from catsieve.inputs.files.options import File


def workbook(**sheets):
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"default_date_format": "d/m/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for line, row in enumerate(rows):
                sheet.write_row(line, 1, row)
    return saved.getvalue()


@pytest.fixture
def survey(tmp_path):
    def read(values, labels, missing=(), write=pyreadstat.write_sav, **wishes):
        declared = {"missing_ranges": {"q": list(missing)}} if missing else {}
        write(
            pd.DataFrame({"q": values}),
            path := tmp_path / "survey",
            column_labels=["A question"],
            variable_value_labels={"q": labels},
            **declared,
        )
        return read_file(File(path), **wishes)

    return read


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_columnar_files_keep_their_types(read_content, write):
    frame = pl.DataFrame({"code": ["1", "2"], "word": ["1", "x"], "day": [date(2024, 1, 2), None]})
    getattr(frame, write)(saved := io.BytesIO())
    assert_frame_equal(read_content(saved.getvalue(), "table").frame, frame)
    assert read_content(saved.getvalue(), numeric=["code"]).frame["code"].to_list() == [1, 2]
    with pytest.raises(DataError, match="row 2 holds 'x'"):
        read_content(saved.getvalue(), numeric=["word"])
    with pytest.raises(FileError, match="cut short"):
        read_content(saved.getvalue()[:40])


def test_workbook_cells(read_content):
    rows = [
        (1e-12, "007", date(2024, 1, 2), datetime(2024, 1, 2, 3, 4), time(3, 4), True, 1.234),
        (0.1234567890123, "NA", None, datetime(2024, 1, 3), time(5, 6), False, 2.345),
    ]
    content = workbook(Data=[["A title"], [], list("abcdefg"), *rows])
    expected = [(*row[:4], str(row[4]), *row[5:]) for row in rows]
    for options in ({}, {"header_row": 3}, {"decimal": ","}):
        assert read_content(content, **options).frame.rows() == expected


def test_late_text_in_a_workbook(read_content):
    content = workbook(Data=[["n"], *([n] for n in range(1500)), ["many"]])
    assert read_content(content).frame["n"].to_list() == [*map(str, range(1500)), "many"]


def test_choice_of_sheet(read_content):
    first, second = [["a", "b"], [1, 2]], [["a", "b"], [3, 4]]
    assert read_content(workbook(Cover=[["Hello"]], Data=first)).frame.rows() == [(1, 2)]
    content = workbook(First=first, Second=second)
    assert read_content(content, sheet="second").frame.rows() == [(3, 4)]
    with pytest.raises(FileError, match=r"'First', 'Second'.*--sheet"):
        read_content(content)
    with pytest.raises(FileError, match="no sheet 'Third'"):
        read_content(content, sheet="Third")


def test_a_missing_extra_names_what_to_install(read_content, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastexcel", None)
    with pytest.raises(MissingExtraError, match=r"catsieve\[excel\]"):
        read_content(workbook(Data=[["a"]]))


def test_codes_stay_distinct_levels(survey):
    labels = {1: "Yes", 2: "Other", 3: "Other", 8: "Don't know", 9: "Refused"}
    sheet = survey([9, 8, 4, 3, 2, 1, None], labels, missing=[8, 9])
    levels = ["Yes", "Other (2)", "Other (3)", "4", "Don't know", "Refused"]
    assert sheet.frame["q"].dtype == pl.Enum(levels)
    assert sheet.frame["q"].to_list() == [*reversed(levels), None]
    assert sheet.titles == {"q": "A question"}


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
@pytest.mark.parametrize("label", ["Refused", "Verweigert"])
def test_a_refusal_is_no_age(survey, write, label):
    ages, labels = list(range(70, 90)), {89: "89 or older", 99: label}
    sheet = survey([*ages, 99], labels, write=write)
    assert sheet.frame.to_dict(as_series=False) == {"q": [*ages, None]}
    assert label in sheet.notes[0]
    assert survey([*ages, 99], labels, write=write, nominal=["q"]).frame["q"][-1] == label


def test_reasons_for_a_missing_measurement_are_kept(survey):
    frame = survey([20, 30, 40, 98, 99, None], {98: "Don't know", 99: "Refused"}).frame
    assert frame["q"].to_list() == [20, 30, 40, None, None, None]
    assert frame["q (why missing)"].to_list() == [None, None, None, "Don't know", "Refused", None]


def test_a_short_scale_keeps_its_unlabelled_missing_codes(survey):
    frame = survey([1, 2, 3, 4, 8, 9], {}, missing=[8, 9]).frame
    assert frame["q"].to_list() == ["1", "2", "3", "4", "8", "9"]


def test_numeric_gives_the_codes_of_a_scale(survey):
    frame = survey([1, 2, 9], {1: "Low", 2: "High", 9: "Refused"}, numeric=["q"]).frame
    assert frame["q"].to_list() == [1, 2, None]


def test_arff(read_content):
    head = (
        "% A comment\n@RELATION r\n@attribute 'a b' {007, 7, 'x, y'}\n@attribute n integer\n"
        '@attribute s string\n@attribute d date "yyyy-MM-dd"\n@data\n'
    )
    frame = read_content(head + "007,2.6,1,2024-01-31\n'x, y',?,'é z',?\n").frame
    assert frame["a b"].dtype == pl.Enum(["007", "7", "x, y"])
    assert frame.rows() == [("007", 2.6, "1", date(2024, 1, 31)), ("x, y", None, "é z", None)]
    with pytest.raises(FileError, match="line 8"):
        read_content(head + "8,1,a,?\n")


@pytest.mark.parametrize(
    ("pattern", "text", "value"),
    [
        ("MM.dd.yyyy", "01.02.2024", date(2024, 1, 2)),
        ("dd/MM/yyyy'T'HH:mm", "01/02/2024T03:04", datetime(2024, 2, 1, 3, 4)),
        ("yyyy-ww-dd", "2024-01-02", "2024-01-02"),
    ],
)
def test_arff_dates_follow_their_pattern(read_content, pattern, text, value):
    content = f'@relation r\n@attribute d date "{pattern}"\n@data\n{text}\n'
    assert read_content(content).frame.item() == value


@pytest.mark.parametrize("hours", [[36, 6, 1700.5], [1, 2, 3]])
def test_workbook_durations(read_content, hours):
    with xlsxwriter.Workbook(saved := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 1, ["n", "wait"])
        sheet.write_column(1, 1, [1, 2, 3])
        sheet.write_column(1, 2, [h / 24 for h in hours], book.add_format({"num_format": "[h]:mm"}))
    assert read_content(saved.getvalue()).frame["wait"].to_list() == [
        timedelta(hours=h) for h in hours
    ]


@pytest.mark.parametrize("form", ["TIME8", "DTIME11"])
def test_spss_durations(tmp_path, form):
    table = pd.DataFrame({"wait": [3600.0, 25 * 3600, 49 * 3600, None]})
    pyreadstat.write_sav(table, path := tmp_path / "a.sav", variable_format={"wait": form})
    assert cs.read(path)["wait"].to_list() == [*(timedelta(hours=h) for h in (1, 25, 49)), None]


def test_text_with_a_date_format_is_text(tmp_path):
    table = pd.DataFrame({"day": ["soon", "late"]})
    pyreadstat.write_xport(table, path := tmp_path / "a.xpt", variable_format={"day": "DATE9"})
    assert cs.read(path)["day"].to_list() == ["soon", "late"]


def test_declared_codes_are_missing_in_every_type_of_column(tmp_path):
    seconds = (date(2024, 1, 1) - date(1582, 10, 14)).days * 86_400.0
    table = pd.DataFrame(
        {"y": [1, 2, 9, 1] * 10, "word": list("abaZ") * 10, "day": [seconds] * 39 + [0]}
    )
    pyreadstat.write_sav(
        table,
        path := tmp_path / "a.sav",
        variable_value_labels={"y": {1: "Yes", 2: "No", 9: "No answer"}},
        missing_ranges={"y": [9], "word": ["Z"], "day": [0]},
        variable_format={"day": "DATE11"},
    )
    assert cs.associate(path, "y", by=["word"]).classes == ["Yes", "No", "No answer"]
    dropped = cs.associate(path, "y", by=["word"], missing="drop")
    assert (dropped.classes, dropped.tau) == (["Yes", "No"], pytest.approx(1))
    assert cs.rank(path, "y", columns="word", missing="drop").to_frame()["tau"][0] == pytest.approx(
        1
    )
    with pytest.warns(UserWarning, match="'day' is numeric"):
        assert cs.read(path)["day"][-2:].to_list() == [date(2024, 1, 1), None]


@pytest.mark.parametrize("write", ["to_parquet", "to_feather"])
def test_what_pandas_saves_is_as_in_its_frame(tmp_path, write):
    months = pd.PeriodIndex(["2020-01", None, "2020-02"], freq="M")
    getattr(pd.DataFrame({"month": months}, index=[7, 3, 9]), write)(path := tmp_path / "table")
    assert cs.read(path).to_dict(as_series=False) == {"month": ["2020-01", None, "2020-02"]}


def test_old_timestamps_keep_their_years(tmp_path):
    moments = [datetime(9999, 12, 31), datetime(2020, 1, 1), datetime(1, 1, 1)]
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table({"t": moments}), path := tmp_path / "a.parquet", **options)
    assert cs.read(path)["t"].to_list() == moments


@pytest.mark.parametrize("zone", ["+05:30", "UTC", None])
def test_files_may_differ_in_precision_and_have_any_offset(tmp_path, zone):
    for unit, ticks in {"ns": 10**9, "us": 10**6}.items():
        moments = pa.array([ticks], pa.timestamp(unit, zone))
        pq.write_table(pa.table({"t": moments}), tmp_path / f"{unit}.parquet")
    assert (
        cs.read(tmp_path)["t"].to_list() == [datetime(1970, 1, 1, 0, 0, 1, tzinfo=zone and UTC)] * 2
    )


def public(folder, name, **options):
    return read_file(File(folder / "formats" / name, **options)).frame


def test_public_csv_spectrum(public_data):
    paths = list((public_data / "formats" / "csv-spectrum").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        rows = read_file(File(path)).frame.cast(pl.String).fill_null("").to_dicts()
        assert rows == json.loads(path.with_suffix(".json").read_bytes()), path.name


@pytest.mark.parametrize(
    ("name", "shape", "missing"),
    [("vote", (435, 17), 392), ("labor", (57, 17), 326), ("breast-cancer", (286, 10), 9)],
)
def test_public_arff(public_data, name, shape, missing):
    frame = public(public_data, f"arff/{name}.arff")
    assert (frame.shape, sum(frame.null_count().row(0))) == (shape, missing)


@pytest.mark.parametrize("sheet", ["mtcars", "chickwts", "quakes"])
def test_public_workbook(public_data, sheet):
    expected = pl.read_csv(public_data / f"formats/xlsx/datasets-{sheet}.csv")
    assert_frame_equal(public(public_data, "xlsx/datasets.xlsx", sheet=sheet), expected)


@pytest.mark.parametrize("name", ["spss/sample.sav", "stata/sample.dta", "sas/sample.sas7bdat"])
def test_public_samples(public_data, name):
    path = public_data / "formats" / name
    expected = pl.read_csv(path.with_suffix(".csv"), try_parse_dates=True)
    frame = read_file(File(path), numeric=["mylabl", "myord"]).frame
    assert_frame_equal(frame, expected)
    if not name.startswith("sas"):
        assert public(public_data, name)["myord"][:3].to_list() == ["low", "medium", "high"]


def test_public_missing_codes(public_data):
    frame = public(public_data, "spss/sample_missing.sav")
    assert frame.shape == (7, 7)
    assert frame["mynum"].to_list() == [1.1, 1.2, -1000.3, -1.4, 1000.3, None, None]
    assert frame["mylabl"][-3:].to_list() == ["Male", "undetermined", None]
    assert frame["myord"][-3:].to_list() == ["low", "missing", "-3"]
    assert public(public_data, "spss/missing_test.sav")["var1"].to_list() == ["missing", "2"]
    assert public(public_data, "spss/missing_char.sav")["mychar"].to_list() == ["Z", "labeled"]
    row = public(public_data, "stata/missing_test.dta").row(0)
    assert row == ("missing", "b", "c", "x", "y", "z", None, None, 1)
