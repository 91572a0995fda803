"""The few values that settle what a column holds, so that its batches need not keep the rest.

Whether text is numbers, dates or labels turns on traits of single values. One value with each
combination of traits then leads to the same decision as all of them.
"""

import polars as pl

from catsieve.inputs.text import spellings

_FIRST = 500  # these are always kept, since readers glance at them and messages quote them
_ALIKE = 4  # more than the labels that a note names
_DATE_PARTS = (r"^(.*?)(?:(?:T|,? )[0-9]{1,2}:.*)?$", r"([0-9]+:[0-9]+)", r":[0-9]+:([0-9]+)")


def representatives(text: pl.Series) -> pl.Series:
    """Some of the values, in their order, that are typed as all of them would be."""
    value = pl.col("text")
    values = text.drop_nulls().to_frame("text").with_row_index()
    first = values.filter(value.is_first_distinct()) if len(values) < 8 * _FIRST else values
    first = first.head(_FIRST)
    if first.select(value.filter(spellings.is_label(spellings.tidy(value))).n_unique()).item() > 3:
        suspects = values.filter(spellings.may_be_untidy(value))
        found = [suspects.filter(value.ne_missing(spellings.tidy(value))).head(1)]
    else:
        is_plain = values.select(spellings.is_plain_number(value)).to_series()
        found = [_of_numbers(values.filter(is_plain)), *_of_others(values.filter(~is_plain))]
    chosen = pl.concat([first, *found]).sort("index")
    return chosen["text"].unique(maintain_order=True).alias(text.name)


def _of_numbers(values: pl.DataFrame) -> pl.DataFrame:
    value = pl.col("text")
    number = spellings.as_floats(value)
    return _examples(
        values,
        value.str.len_bytes(),
        value.str.find(".", literal=True),
        spellings.as_integers(value).is_null(),
        number == number.floor(),
        number.abs().clip(0.5, 2**54).log(2).floor(),
        spellings.shows_point(value),
    )


def _of_others(values: pl.DataFrame) -> list[pl.DataFrame]:
    if values.is_empty():
        return []
    values = values.unique("text", keep="first", maintain_order=True)
    values = values.with_columns(tidy=spellings.tidy(pl.col("text")))
    values = values.with_columns(label=spellings.is_label(pl.col("tidy")))
    tidy = pl.col("tidy")
    found = _examples(
        values,
        pl.when(~pl.col("label")).then(tidy.str.replace_all("[0-9]", "9")),
        tidy.ne_missing(pl.col("text")),
        spellings.is_number(tidy, "."),
        spellings.is_number(tidy, ","),
        tidy.str.contains("[1-9]"),
        tidy.str.contains("[.,][0-9]*[1-9][^.,]*$"),
    )
    # Any one date may be impossible, or show which of its numbers is the month.
    dates = values.filter(spellings.is_date_shaped(tidy))
    parts = [dates.filter(tidy.str.extract(part).is_first_distinct()) for part in _DATE_PARTS]
    return [some.select("index", "text") for some in (found, *parts)]


def _examples(values: pl.DataFrame, *traits: pl.Expr) -> pl.DataFrame:
    """Of the values that agree in all the traits: the first few, the least and the greatest."""
    index, value = pl.col("index"), pl.col("text")
    ends = (index.filter(value == end).head(1) for end in (value.min(), value.max()))
    groups = values.group_by(trait.alias(str(at)) for at, trait in enumerate(traits))
    chosen = groups.agg(index.head(_ALIKE).append(next(ends)).append(next(ends)))
    return values.join(chosen.select("index").explode("index"), on="index", how="semi")
