"""Segments in words and figures."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import compress
from math import inf, isnan

import numpy as np

from catsieve.arrays import Floats
from catsieve.coding.target import label_text
from catsieve.model.segments import Box, CheckedSegments, Segmentation
from catsieve.report.document import Bars, Document, Section, Table
from catsieve.report.formatting import number, percent
from catsieve.report.wording.modelling.cautions import leak_sentences
from catsieve.report.wording.notes import design_note, set_aside_sections
from catsieve.report.wording.phrases import (
    amount_writer,
    condition_words,
    focus_words,
    measure_words,
    names_words,
    spoken,
)
from catsieve.report.wording.tabulating import mix_figure, numbers_table, size_columns, span_texts
from catsieve.tuning import FEWEST_IN_SEGMENT

_MOST_IN_FULL = 100


def rule_words(found: Segmentation, is_full: bool = False) -> list[str]:
    """Each segment's rule, with long lists of labels cut short or else in full."""
    write = partial(condition_words, most=_MOST_IN_FULL) if is_full else condition_words
    columns = [(spoken(name, found.bins.titles), one) for name, one in found.bins.columns.items()]

    def words(box: Box) -> str:
        return "; ".join(write(*columns[at], allowed) for at, allowed in box.items())

    return [
        "All other rows" if others else words(box) or "All rows" for box, *others in found.boxes
    ]


def exact_conditions(found: Segmentation) -> Iterable[str]:
    """Each segment's bins in their exact form."""
    labels = [(label_text(name), one.rule.labels()) for name, one in found.bins.columns.items()]
    for boxes in found.boxes:
        yield " or ".join(
            " and ".join(
                f"{labels[at][0]} in {{{', '.join(compress(labels[at][1], allowed))}}}"
                for at, allowed in box.items()
            )
            for box in boxes
        )


def sought_words(found: Segmentation) -> str | None:
    """What the segments predict, if the search was for some classes alone."""
    target = names_words(found.bins.target, found.bins.titles)
    return (
        f"whether {target} is {focus_words(found.bins, found.focus)}" if found.is_focused else None
    )


def index_and_cases(found: Segmentation) -> tuple[Floats, Floats]:
    """Each rate over that of all rows, times 100; and the share of all cases so far.

    Neither means anything for a quantity with negative means.
    """
    cases = found.shares * found.rates
    total = cases.sum() if found.rates.min() >= 0 and cases.any() else np.nan
    return 100 * found.rates / total, cases.cumsum() / total


def segments_document(checked: CheckedSegments) -> Document:
    """The best and the worst segment in a sentence, and then all of them."""
    found, tau, error = checked.segmentation, checked.held_out.tau, checked.held_out.standard_error
    bins, target = found.bins, names_words(found.bins.target, found.bins.titles)
    sections, notes = [segments_section(found)], [*bins.notes, design_note(found.design)]
    cautions, rows = list(leak_sentences(checked.leaks, bins.titles)), "new"
    if checked.held_out.later is not None:
        time, rows = spoken(checked.held_out.later, bins.titles), "later"
        cautions.append(
            f"These segments do worse on later rows, because {time} tells how things then stood. "
            "To find ones that last, name it as the time."
            if checked.held_out.later in bins.columns
            else f"They were checked by fitting the earlier rows by {time}, and scoring the rest."
        )
    rules = zip(_numbers(found), rule_words(found, is_full=True), rule_words(found), strict=True)
    if longer := [(key, full) for key, full, short in rules if full != short]:
        table = Table(["segment", "rule"], longer)
        sections.append(Section("Rules with all their labels", "", table, is_detail=True))
    if len(bins.classes) > 2:
        counts = found.means * found.shares[:, None]
        mix = mix_figure("segment", _numbers(found), counts, found.rows, bins.classes, bins.kind)
        sections.append(Section(f"All of {target}, by segment", "", mix, is_detail=True))
    if bins.columns:
        notes.append(
            "A label that fitting never saw, or a missing value where it saw none, goes the way "
            "that most rows went. So every row is in exactly one segment."
        )
    if bins.columns and not isnan(tau):
        what = sought_words(found) or target
        notes.append(
            f"On {rows} rows, the segments should remove about {percent(max(tau, 0))} of the "
            f"errors in predicting {what} (held-out tau {number(tau)}, standard error "
            f"{number(error)})."
        )
    return Document(
        f"Segments by {target}",
        [*cautions, *_findings(found), *found.design.assumed],
        [*sections, *set_aside_sections(bins.set_aside)],
        notes,
    )


def segments_section(found: Segmentation, is_detail: bool = False) -> Section:
    """The segments, each with its rate or mean."""
    index, cases = index_and_cases(found)
    total = "cases" if found.focus else "total"
    spans = zip(found.intervals, found.rows, strict=True)
    columns = {
        "95% interval": [span_texts([ends], _writer(found, rows))[0] for ends, rows in spans]
    }
    columns |= size_columns(found.rows, found.shares)
    caption = f"{measure_words(found.bins, found.focus)}, as it should be on new rows."
    if not isnan(index[0]):
        columns["index"] = [number(one, 0) for one in index]
        columns[f"{total} so far"] = [f"{one:.0%}" for one in cases]
        caption += " All rows together have an index of 100."
    details = numbers_table(columns)
    name, texts = "rate" if found.focus else "mean", _rate_texts(found)
    keys = _numbers(found)
    bars = Bars("segment", _labels(found), name, found.rates, details, texts, found.rows, keys)
    return Section("Segments", caption, bars, is_detail)


def _findings(found: Segmentation) -> Iterator[str]:
    rates, write, rules = found.rates, _writer(found), rule_words(found)
    texts = _rate_texts(found)
    target = names_words(found.bins.target, found.bins.titles)
    if len(rates) == 1:
        yield (
            f"No split with at least {FEWEST_IN_SEGMENT} rows on each side explains {target} "
            "better than chance."
        )
        return
    what = measure_words(found.bins, found.focus)
    yield (
        f"{what} runs from {texts[-1]} to {texts[0]} across {len(rates)} segments, "
        f"against {write(float(found.shares @ rates))} overall."
    )
    for end, at in ("Highest", 0), ("Lowest", -1):
        yield f"{end} ({percent(found.shares[at])} of the rows): {rules[at]}."
    if not isnan((cases := index_and_cases(found)[1])[0]):
        # Where the segments so far are furthest ahead of their size.
        last = int((cases - found.shares.cumsum()).argmax())
        which = f"first {last + 1} segments hold" if last else "first segment holds"
        yield (
            f"The {which} {percent(found.shares[: last + 1].sum())} of the rows and "
            f"{percent(cases[last])} of the {'cases' if found.focus else 'total'}."
        )


def _numbers(found: Segmentation) -> list[str]:
    return [str(at + 1) for at in range(len(found.rows))]


def _labels(found: Segmentation) -> list[str]:
    return [f"{number}. {rule}" for number, rule in enumerate(rule_words(found), 1)]


def _rate_texts(found: Segmentation) -> list[str]:
    return [_writer(found, rows)(rate) for rate, rows in zip(found.rates, found.rows, strict=True)]


def _writer(found: Segmentation, rows: float = inf) -> Callable[[float], str]:
    return partial(percent, rows=rows) if found.focus else amount_writer(found.rates)
