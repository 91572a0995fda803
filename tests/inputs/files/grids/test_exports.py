"""Files as survey tools, R, Spark and Orange write them."""

import csv
import io
import json

import pytest

import catsieve as cs
from catsieve import limits

ROWS = [(str(20 + at), "ab"[at % 2], ["yes", "no"][at // 20]) for at in range(40)]
TYPED = [(int(age), *others) for age, *others in ROWS]
NAMES = ("Q1", "Q2", "Q3")
WORDING = ("How old are you?", "Which of the two do you use?", "Would you recommend us?")
DESCRIPTIONS = {
    "Qualtrics": [WORDING, [json.dumps({"ImportId": f"QID{at}"}) for at in range(3)]],
    "wording": [WORDING],
    "SurveyMonkey": [("", "Response", "Response")],
    "Orange": [("c", "d", "d"), ("", "", "class")],
    "Orange with levels": [("continuous", "a b", "yes no"), ("meta", "", "class")],
}


def saved(*rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("chunk_bytes", [10**6, 100])
@pytest.mark.parametrize("tool", DESCRIPTIONS)
def test_rows_that_describe_columns_are_no_data(read_content, monkeypatch, tool, chunk_bytes):
    monkeypatch.setattr(limits, "CHUNK_BYTES", chunk_bytes)
    sheet = read_content(saved(NAMES, *DESCRIPTIONS[tool], *ROWS))
    assert (tuple(sheet.frame.columns), sheet.frame.rows()) == (NAMES, TYPED)
    assert "describe the columns" in sheet.notes[0]
    if DESCRIPTIONS[tool][0] == WORDING:
        assert sheet.titles == dict(zip(NAMES, WORDING, strict=True))


def test_the_first_row_of_data_can_be_given(read_content):
    assert read_content(saved(NAMES, WORDING, *ROWS), data_row=2).frame.row(0) == WORDING
    assert read_content("a,b\nkg,m\n1,2\n3,4\n5,6\n", data_row=3).frame["a"].sum() == 9
    assert read_content("Title\n1,2\n", header_row=0, data_row=2).frame.rows() == [(1, 2)]


@pytest.mark.parametrize(
    "first",
    [("7", "rare", "rarer"), ("approx 20", "a", "yes"), ("NA", "c", "maybe"), ("", "c", "yes")],
)
def test_an_unusual_first_row_is_data(read_content, first):
    assert read_content(saved(NAMES, first, *ROWS)).frame.height == 41


def test_rare_labels_alone_are_data(read_content):
    assert (
        read_content(saved(NAMES[1:], ("c", "maybe"), *(row[1:] for row in ROWS))).frame.height
        == 41
    )


@pytest.mark.parametrize("choices", [3, 9])
def test_a_question_and_its_choices_name_the_columns(read_content, choices):
    pets = ["Cat", "Dog", "Fish", *"ABCDEF"][:choices]
    rows = [
        (100 + n, *(pet * (n >> at % 3 & 1) for at, pet in enumerate(pets)), "YN"[n % 2])
        for n in range(16)
    ]
    header = ("ID", "Which pets?", *[""] * (choices - 1), "Do you rent?")
    frame = read_content(saved(header, ("", *pets, "Response"), *rows)).frame
    assert frame.columns == ["ID", *(f"Which pets?: {pet}" for pet in pets), "Do you rent?"]
    assert frame["ID"].to_list() == list(range(100, 116))


@pytest.mark.parametrize(
    ("name", "shape"), [("steak-risk-survey.csv", (550, 15)), ("zoo.tab", (101, 18))]
)
def test_public_exports(public_data, name, shape):
    with pytest.warns(UserWarning, match="describe the columns"):
        assert cs.read(public_data / "formats" / "exports" / name).shape == shape


@pytest.mark.parametrize(
    "cell", ["a\tb\tc\td\n" * 150 + "e", "x" * 200_000, "x\n" * 600_000 + "x"], ids=len
)
@pytest.mark.parametrize("padding", ["", " "])
def test_long_cells(read_content, cell, padding):
    frame = read_content(f'n,note\n1,{padding}"{cell}"\n2,short\n').frame
    assert frame.rows() == [(1, cell), (2, "short")]


def test_spaces_separate_fields_when_nothing_else_does(read_content):
    sheet = read_content("sky heat play\nsun hot no\nrain mild yes\n")
    assert sheet.frame.columns == ["sky", "heat", "play"]
    assert "--separator" in sheet.notes[0]
    assert read_content("town\nNew York\nSan Diego\n").frame.shape == (2, 1)


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
def test_row_names_without_a_name(read_content, separator):
    rows = [(str(at), *row) for at, row in enumerate(TYPED, 1)]
    frame = read_content(
        saved(NAMES, *rows, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)
    ).frame
    assert frame.select(NAMES).rows() == TYPED


@pytest.mark.parametrize("cells", [(r'"5\" disk"', r'"8\" disk"'), (r'"5\""', r'"8\""')])
def test_quotes_after_backslashes_are_refused(read_content, cells):
    with pytest.raises(cs.FileError, match="Line 2 has a backslash"):
        read_content("n,item\n1,{}\n2,{}\n".format(*cells))
    assert read_content('n,path\n1,"C:\\a, b\\"\n').frame["path"][0] == "C:\\a, b\\"


def test_a_name_for_a_file_without_a_header_says_so(tmp_path):
    (path := tmp_path / "bare.csv").write_text("1.5,70,a\n2.5,80,b\n")
    with pytest.raises(cs.ColumnError, match="--header-row 0"):
        cs.rank(path, "column_3")


@pytest.mark.parametrize("name", ["table.jsonl", "table.json", "table"])
def test_json_records(read_content, name):
    records = [dict(zip(NAMES, row, strict=True)) for row in TYPED]
    text = json.dumps(records) if name == "table.json" else "\n".join(map(json.dumps, records))
    assert read_content(text, name).frame.rows() == TYPED


def test_codes_that_merge_as_numbers_are_noted(read_content):
    content = "code\n1E5\n2E3\n10E4\n"
    assert "'10E4', '1E5' are the same" in read_content(content).notes[0]
    assert read_content(content, nominal=["code"]).frame["code"].n_unique() == 3


@pytest.mark.parametrize("header", ["a,b\n", "a,b,\n"])
def test_a_value_after_trailing_separators_is_never_lost(read_content, header):
    content = header + "1,2,\n" * 200 + "1,2,x\n"
    if header == "a,b\n":
        with pytest.raises(cs.FileError, match="Line 202"):
            read_content(content)
    else:
        assert read_content(content).frame.row(-1) == (1, 2, "x")
