"""SPSS, Stata and SAS files, with their value labels and their codes for "no answer"."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, time
from functools import cached_property
from io import BytesIO
from typing import Any

import polars as pl

from catsieve.inputs.files.content import Sheet, listed, reading
from catsieve.inputs.files.options import Wishes, option
from catsieve.inputs.text import spellings
from catsieve.inputs.text.markers import NO_ANSWER
from catsieve.runtime.extras import import_extra

Code = Any  # a number, text, or the letter of a missing value such as Stata's .a

MAKERS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}
_PLAIN = re.compile(r"$|(F|BEST|NULL)[0-9.]*$|%-?[0-9]")  # formats that cannot be dates
_SCALE_POINTS = set(range(11))


@dataclass(frozen=True)
class _Variable:
    name: str
    values: Sequence[Code]
    is_text: bool
    labels: Mapping[Code, str]
    missing_ranges: Sequence[Mapping[str, Code]]

    @cached_property
    def codes(self) -> list[Code]:
        """The values that occur, in order, with lettered missing values last."""
        return sorted(set(self.values) - {None}, key=lambda code: (isinstance(code, str), code))

    @cached_property
    def no_answers(self) -> list[Code]:
        unlabelled = [code for code in self.codes if code not in self.labels]
        numbers = [code for code in unlabelled if isinstance(code, int | float)]
        span = (numbers[0], numbers[-1]) if numbers else None
        return [code for code in self.codes if self._is_no_answer(code, span)]

    @property
    def is_measurement(self) -> bool:
        """Whether this is a quantity, such as age, that has at most a few special codes."""
        answers = set(self.codes) - set(self.no_answers)
        if answers <= _SCALE_POINTS:
            return False
        labelled = len(answers & self.labels.keys())
        unlabelled = len(answers) - labelled
        return unlabelled > (max(len(_SCALE_POINTS), labelled) if labelled else 0)

    def level_names(self) -> dict[Code, str]:
        """Labels, with the code added wherever two would otherwise be one level."""
        suffix = "" if self.is_text else ".0"
        written = {code: str(code).removesuffix(suffix) for code in self.codes}
        names = {code: self.labels.get(code, "").strip() or written[code] for code in self.codes}
        while len(uses := Counter(names.values())) < len(names):
            for code, name in names.items():
                if uses[name] > 1:
                    names[code] = f"{name} ({written[code]})"
        return names

    def as_levels(self, name: str, codes: Sequence[Code]) -> pl.Series:
        every = self.level_names()
        names = {code: every[code] for code in codes}
        return pl.Series(name, [names.get(code) for code in self.values], pl.Enum(names.values()))

    def declared_missing(self) -> set[str]:
        """The levels that stand for no answer on the file's own word."""
        names = self.level_names()
        return {names[code] for code in self.codes if self._is_declared(code)}

    def _is_declared(self, code: Code) -> bool:
        if isinstance(code, str) and not self.is_text:
            return True
        return any(each["lo"] <= code <= each["hi"] for each in self.missing_ranges)

    def _is_no_answer(self, code: Code, span: tuple[float, float] | None) -> bool:
        if (is_declared := self._is_declared(code)) or isinstance(code, str):
            return is_declared
        label = self.labels.get(code, "")
        if not label or NO_ANSWER.search(label):
            return bool(label)
        # In any language, 999 or -1 beyond the real values is no quantity, unless it is "99+".
        if span is None or re.search("[0-9]", label):
            return False
        nines = re.fullmatch(r"9+[6-9]", f"{code:.0f}") is not None
        return bool((nines and code > span[1]) or code < 0 <= span[0])


def read_survey(data: bytes, kind: str, encoding: str | None, wishes: Wishes) -> Sheet:
    reader = getattr(import_extra("pyreadstat", "survey"), f"read_{kind}")
    settings: dict[str, object] = {"output_format": "dict"}
    if kind in ("sav", "dta", "sas7bdat"):
        settings["user_missing"] = True
    if encoding and kind != "por":
        settings["encoding"] = encoding

    def read(**more: object) -> Any:
        with reading(MAKERS[kind], f"Is it damaged, or does it need {option('encoding')}?"):
            return reader(BytesIO(data), **settings, **more)

    # Codes are judged as they are stored. The reader would also take text for a date by its format.
    table, meta = read(disable_datetime_conversion=True)
    storage, formats = meta.readstat_variable_types, meta.original_variable_types
    dated = [n for n in table if storage[n] != "string" and not _PLAIN.match(formats.get(n) or "")]
    moments = read(usecols=dated)[0] if dated else {}

    columns, notes, no_answers = [], [], dict[Hashable, set[str]]()
    for name, values in table.items():
        if storage[name] == "string":
            values = [(value or "").strip() or None for value in values]
        labels = meta.variable_value_labels.get(name, {})
        ranges = meta.missing_ranges.get(name, [])
        variable = _Variable(name, values, storage[name] == "string", labels, ranges)
        is_temporal = any(isinstance(one, date | time) for one in moments.get(name, ()))
        is_temporal |= name in moments and formats[name].startswith("DTIME")
        if variable.is_text and not labels:
            columns.append(pl.Series(name, values, pl.String))
            no_answers[name] = variable.declared_missing() if ranges else set()
        elif variable.is_text or (_has_levels(variable, wishes) and not is_temporal):
            columns.append(variable.as_levels(name, variable.codes))
            no_answers[name] = variable.declared_missing()
        else:
            column = _quantities(variable, single_precision=storage[name] == "float")
            if is_temporal:
                column = _temporal(column, moments[name], formats[name])
            columns.append(column)
            if variable.no_answers:
                reasons = _reasons(variable)
                columns += reasons
                no_answers |= {one.name: set() for one in reasons}
                notes.append(_no_answer_note(variable, reasons))
    titles = {name: title for name, title in meta.column_names_to_labels.items() if title}
    return Sheet(pl.DataFrame(columns), titles, notes, is_verbatim=False, no_answers=no_answers)


def _temporal(stored: pl.Series, moments: Sequence[Code], form: str) -> pl.Series:
    """Dates and times. Seconds that do not fit in a day are durations, which the reader wraps."""
    pairs = zip(moments, stored.is_null(), strict=True)
    column = pl.Series(stored.name, [None if is_absent else one for one, is_absent in pairs])
    is_in_seconds = column.dtype == pl.Time and not form.startswith("%")  # Stata's are moments
    if form.startswith("DTIME") or (is_in_seconds and ((stored < 0) | (stored >= 86_400)).any()):
        return (stored * 1e6).round().cast(pl.Int64).cast(pl.Duration("us"))
    return column


def _has_levels(variable: _Variable, wishes: Wishes) -> bool:
    special = variable.no_answers or variable.labels.keys() & variable.codes
    if not special or wishes.is_numeric(variable.name):
        return False
    return wishes.is_nominal(variable.name) or not variable.is_measurement


def _quantities(variable: _Variable, single_precision: bool) -> pl.Series:
    """The values with "no answer" as null: as a number, 99 would be binned with the oldest."""
    absent = set(variable.no_answers)
    values = [None if value in absent else value for value in variable.values]
    column = pl.Series(variable.name, values, strict=False)
    if single_precision and column.dtype.is_float():  # 1.1, not 1.100000023841858
        column = column.cast(pl.Float32).cast(pl.String).cast(pl.Float64)
    if column.dtype.is_float() or column.dtype == pl.Null:
        return spellings.whole_if_possible(column.cast(pl.Float64).fill_nan(None))
    return column


def _reasons(variable: _Variable) -> list[pl.Series]:
    """A column beside a measurement, if null alone would merge "refused" with "don't know"."""
    codes = variable.no_answers
    named = any(code in variable.labels or isinstance(code, str) for code in codes)
    if named and len(codes) + (None in variable.values) > 1:
        return [variable.as_levels(f"{variable.name} (why missing)", codes)]
    return []


def _no_answer_note(variable: _Variable, reasons: Sequence[pl.Series]) -> str:
    names = variable.level_names()
    codes = listed([names[code] for code in variable.no_answers])
    if reasons:
        advice = f"Column {reasons[0].name!r} tells them apart."
    else:
        advice = "Make the column nominal to keep every code as a level."
    return f"Column {variable.name!r} is numeric, with {codes} as missing. {advice}"
