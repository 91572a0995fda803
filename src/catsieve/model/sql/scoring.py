"""A predictor as steps of a query, which score each combination of bins that a table holds.

Its numbers go into two tables, not into expressions, so a large predictor makes the query longer
but no deeper, and it needs no more joins.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from math import prod

import numpy as np

from catsieve.arrays import Ints
from catsieve.counting.counts import run_starts
from catsieve.model.predictor import Predictor, Term
from catsieve.model.sql.dialects import Dialect

_LARGEST_KEY = 2**52
# PostgreSQL raises an error where an exponential would round to 0.
_LEAST_LOG_ODDS = -500


@dataclass(frozen=True)
class _Axis:
    """A column of `cells` that places a row on a term's axis, and the place of each entry."""

    name: str
    size: int
    keys: Ints


@dataclass(frozen=True)
class Scoring:
    """The steps from a query whose columns b0, b1, ... are bins, to `scores`.

    That has the bins, each class's odds against the likeliest in o0, o1, ..., and their `total`.
    For a quantity, o0 is its expected value.
    Effects are whole multiples of 10 ** -decimals, so their sum is the same in any order.
    """

    predictor: Predictor
    features: int
    prefix: str
    decimals: int
    dialect: Dialect

    def steps(self, bins_query: str) -> Iterator[str]:
        """Each step as it stands in a WITH clause. They follow `Predictor.means`.

        They are few, at the price of some repetition, because SQLite 3.40 expects fewer rows from
        each step, and after a longer chain it joins without an index.
        """
        greatest, places = self.dialect.greatest, dict[str, str]()
        terms = [list(_axes(term, places, self.dialect)) for term in self.predictor.terms]
        columns = [self._bins, *(f"{case} AS {name}" for case, name in places.items())]
        yield self.dialect.step(f"{self.prefix}cells", select(columns, f"({bins_query}) AS d"))
        yield from self._logits(terms)
        if bounds := self.predictor.bounds:
            low, high = map(self.dialect.number, bounds)
            value = f"z0 / {self.dialect.number(10.0**self.decimals)}"
            value = f"CASE WHEN {value} > {high} THEN {high} ELSE {greatest([value, low])} END"
            yield self._by_class("scores", "logits", value, "o#")
            return
        logit = greatest([f"(z# - top) / {10**self.decimals}", str(_LEAST_LOG_ODDS)])
        yield self._by_class("scores", "logits", f"EXP({logit})", "o#", total=self.dialect.total)

    def _logits(self, terms: list[list[_Axis]]) -> Iterator[str]:
        """Each entry, and the intercept, has a key: one integer or, for a vast table, several."""
        words = [list(_words(axes)) for axes in terms]
        width = max(map(len, words), default=1)
        keys, effects, start = [np.zeros((1, width), np.int64)], [self.predictor.intercept[None]], 1
        sought = [["0"]]
        for term, own in zip(self.predictor.terms, words, strict=True):
            keys.append(np.zeros((len(term.keys), width), np.int64))
            for at, word in enumerate(own):
                sizes = [axis.size for axis in word]
                keys[-1][:, at] = np.ravel_multi_index([axis.keys for axis in word], sizes)
            keys[-1][:, 0] += start
            sought.append([f"{start} + {_packed(own[0])}", *map(_packed, own[1:])])
            effects.append(term.effects)
            start += prod(axis.size for axis in own[0])
        whole = np.rint(np.vstack(effects) * 10.0**self.decimals).astype(np.int64)
        names = [*(f"k{at}" for at in range(width)), *self._each("e#")]
        yield self._constants("effects", names, np.hstack([np.vstack(keys), whole]).tolist())
        yield self._constants("terms", ["term"], [(at,) for at in range(len(sought))])
        choices = (
            "".join(f"\n    WHEN {at} THEN {key}" for at, key in enumerate(word))
            for word in zip_longest(*sought, fillvalue="0")
        )
        match = " AND ".join(f"k{at} = CASE term{one}\n  END" for at, one in enumerate(choices))
        source = (
            f"cells\n  CROSS JOIN {self.prefix}terms"
            f"\n  JOIN {self.prefix}effects ON {match}\n  GROUP BY {self._bins}"
        )
        logit = self.dialect.cast("SUM(e#)", "double")
        top = {} if self.predictor.bounds else {"top": self.dialect.greatest}
        yield self._by_class("logits", source, logit, "z#", **top)

    @cached_property
    def _bins(self) -> str:
        return ", ".join(f"b{at}" for at in range(self.features))

    def _each(self, template: str) -> list[str]:
        """The template for each class, with its number in place of #."""
        return [template.replace("#", str(at)) for at in range(len(self.predictor.intercept))]

    def _constants(self, name: str, columns: list[str], rows: Iterable[Sequence[int]]) -> str:
        texts = [f"({','.join(map(str, row))})" for row in rows]
        return self.dialect.constants(self.prefix + name, dict.fromkeys(columns, "bigint"), texts)

    def _by_class(
        self,
        name: str,
        source: str,
        value: str,
        alias: str,
        **summaries: Callable[[list[str]], str],
    ) -> str:
        """A step with the bins, a value for each class, and summaries of those values."""
        overall = [f"{of(self._each(value))} AS {key}" for key, of in summaries.items()]
        return self._step(name, [self._bins, *self._each(f"{value} AS {alias}"), *overall], source)

    def _step(self, name: str, columns: list[str], source: str) -> str:
        return self.dialect.step(self.prefix + name, select(columns, self.prefix + source))


def _axes(term: Term, places: dict[str, str], dialect: Dialect) -> Iterator[_Axis]:
    """An axis that merges bins needs a CASE, which goes into `places`. Any other is the bin."""
    for feature, indexes, keys, size in zip(
        term.features, term.indexes, term.keys.T, term.sizes, strict=True
    ):
        if (np.bincount(indexes, minlength=size)[keys] == 1).all():
            bins = np.zeros(size, np.int64)
            bins[indexes] = np.arange(len(indexes))
            yield _Axis(f"b{feature}", len(indexes), bins[keys])
        else:
            starts = run_starts(indexes)
            runs = zip(starts[1:], indexes[starts], strict=False)
            branches = "".join(f" WHEN b{feature} < {end} THEN {place}" for end, place in runs)
            case = f"CASE{branches} ELSE {indexes[-1]} END" if branches else str(indexes[-1])
            case = dialect.cast(case, "bigint")
            yield _Axis(places.setdefault(case, f"a{len(places)}"), size, keys)


def _words(axes: Sequence[_Axis]) -> Iterator[list[_Axis]]:
    """Runs of axes whose places fit in one integer."""
    word: list[_Axis] = []
    for axis in axes:
        if axis.size * prod(one.size for one in word) > _LARGEST_KEY:
            yield word
            word = []
        word.append(axis)
    yield word


def _packed(word: Sequence[_Axis]) -> str:
    """As `np.ravel_multi_index`."""
    sizes = [axis.size for axis in word]
    parts = [f"{axis.name} * {prod(sizes[at + 1 :])}" for at, axis in enumerate(word[:-1])]
    return " + ".join([*parts, word[-1].name])


def select(columns: Iterable[str], source: str, verb: str = "SELECT") -> str:
    """A SELECT with a line for each column."""
    return verb + ",".join(f"\n    {column}" for column in columns) + f"\n  FROM {source}"
