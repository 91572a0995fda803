"""A predictor as steps of a query, which score each combination of bins that a table holds.

Its numbers go into two tables, not into expressions, so a large predictor makes the query longer
but no deeper, and it needs no more joins.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from catsieve.inputs.raw import are_whole
from catsieve.model.predictor import Predictor
from catsieve.model.sql.dialects import Dialect

_LARGEST_KEY = 2**62
# PostgreSQL raises an error where an exponential would round to 0.
_LEAST_LOG_ODDS = -500


@dataclass(frozen=True)
class Scoring:
    """The steps from `cells`, whose columns b0, b1, ... are bins, to `scores`.

    That has the bins, each class's probability in p0, p1, ..., and the largest in `top`. Effects
    are whole multiples of 10 ** -decimals, so their sum is the same in any order.
    """

    predictor: Predictor
    sizes: Sequence[int]
    prefix: str
    decimals: int
    dialect: Dialect

    def steps(self) -> Iterator[str]:
        """Each step as it stands in a WITH clause. They follow `Predictor.probabilities`.

        They are few, at the price of some repetition, because SQLite 3.40 expects fewer rows from
        each step, and after a longer chain it joins without an index.
        """
        greatest = self.dialect.greatest
        yield from self._logits()
        logit = greatest([f"(z# - top) / {10**self.decimals}", str(_LEAST_LOG_ODDS)])
        yield self._by_class("odds", "logits", f"EXP({logit})", "o#", total=self.dialect.total)
        if self.predictor.counts.any():
            yield from self._blended()
        else:
            yield self._by_class("scores", "odds", "o# / total", "p#", top=greatest)

    def _logits(self) -> Iterator[str]:
        """A slot is the intercept, or one combination of a term's bins. Zeros are left out."""
        blocks, slots = [self.predictor.intercept[None]], ["0"]
        for term in self.predictor.terms:
            slots.append(f"{sum(map(len, blocks))} + {self._packed(term.features)}")
            blocks.append(term.effects.reshape(-1, len(self.predictor.intercept)))
        effects = np.rint(np.vstack(blocks) * 10**self.decimals).astype(np.int64).tolist()
        rows = [(slot, *row) for slot, row in enumerate(effects) if any(row) or slot == 0]
        yield self._constants("effects", ["slot", *self._each("e#")], rows)
        yield self._constants("terms", ["term"], [(at,) for at in range(len(slots))])
        choice = "".join(f"\n    WHEN {at} THEN {slot}" for at, slot in enumerate(slots))
        source = (
            f"cells\n  CROSS JOIN {self.prefix}terms"
            f"\n  JOIN {self.prefix}effects ON slot = CASE term{choice}\n  END"
            f"\n  GROUP BY {self._bins}"
        )
        logit = self.dialect.cast("SUM(e#)", "double")
        yield self._by_class("logits", source, logit, "z#", top=self.dialect.greatest)

    def _blended(self) -> Iterator[str]:
        """Counts have a row for each class that occurs in a cell, whose bins are packed as keys."""
        words = {f"k{at}": word for at, word in enumerate(self._words())}
        cell, klass = np.nonzero(self.predictor.counts)
        bins, amounts = self.predictor.keys[cell].T, self.predictor.counts[cell, klass]
        packed = [
            np.ravel_multi_index(tuple(bins[word]), [self.sizes[at] for at in word])
            for word in words.values()
        ]
        is_whole = are_whole(amounts)
        texts = [format(one, ".0f" if is_whole else f".{self.decimals}e") for one in amounts]
        rows = zip(*packed, klass, texts, strict=True)
        yield self._constants("counts", [*words, "klass", "amount"], rows, is_whole)

        keys, sums = ", ".join(words), self._each("SUM(CASE klass WHEN # THEN amount END) AS n#")
        columns = [keys, "SUM(amount) AS size", *sums]
        yield self._step("seen", columns, f"counts GROUP BY {keys}")

        match = " AND ".join(f"{key} = {self._packed(word)}" for key, word in words.items())
        strength = self.dialect.number(self.predictor.strength)
        share = f"(COALESCE(n#, 0) + {strength} * o# / total) / (COALESCE(size, 0) + {strength})"
        source = f"odds\n  LEFT JOIN {self.prefix}seen ON {match}"
        yield self._by_class("scores", source, share, "p#", top=self.dialect.greatest)

    def _words(self) -> list[list[int]]:
        """Runs of features whose bins fit in one integer."""
        words: list[list[int]] = [[]]
        for feature, size in enumerate(self.sizes):
            if size * prod(self.sizes[at] for at in words[-1]) > _LARGEST_KEY:
                words.append([])
            words[-1].append(feature)
        return words

    def _packed(self, features: Sequence[int]) -> str:
        """As `np.ravel_multi_index`."""
        sizes = [self.sizes[feature] for feature in features]
        parts = [f"b{one} * {prod(sizes[at + 1 :])}" for at, one in enumerate(features[:-1])]
        return " + ".join([*parts, f"b{features[-1]}"])

    @property
    def _bins(self) -> str:
        return ", ".join(f"b{at}" for at in range(len(self.sizes)))

    def _each(self, template: str) -> list[str]:
        """The template for each class, with its number in place of #."""
        return [template.replace("#", str(at)) for at in range(len(self.predictor.intercept))]

    def _constants(
        self, name: str, columns: list[str], rows: Iterable[Sequence[object]], is_whole: bool = True
    ) -> str:
        """A table of integers, but for its last column if that is not whole."""
        types = dict.fromkeys(columns, "bigint") | ({} if is_whole else {columns[-1]: "double"})
        texts = [f"({','.join(map(str, row))})" for row in rows]
        return self.dialect.constants(self.prefix + name, types, texts)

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


def select(columns: Iterable[str], source: str, verb: str = "SELECT") -> str:
    """A SELECT with a line for each column."""
    return verb + ",".join(f"\n    {column}" for column in columns) + f"\n  FROM {source}"
