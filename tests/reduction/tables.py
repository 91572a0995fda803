"""Small random tables, in the forms that catsieve and the exact reference take."""

from dataclasses import dataclass
from fractions import Fraction

from hypothesis import strategies as st

from tests import oracle


@dataclass
class Case:
    data: dict
    target: str | None
    keywords: dict
    exact: oracle.Table

    @property
    def names(self):
        return [name for name in self.data if name != "y"]

    @property
    def decision(self):
        return self.target and [self.target]

    def all_reducts(self):
        return [tuple(one) for one in oracle.all_reducts(self.exact, self.names, self.decision)]


@st.composite
def cases(draw, has_target=None):
    """Few levels and repeated rows make inconsistent tables, twins and ties common."""
    random = draw(st.randoms(use_true_random=True))
    if has_target is None:
        has_target = random.random() < 0.7
    levels = [random.choice([1, 2, 2, 2, 3, 5]) for _ in range(random.randint(1, 6))]
    patterns = [[random.randrange(size) for size in levels] for _ in range(random.randint(1, 14))]
    rows = [random.choice(patterns) for _ in range(random.randint(2, 28))]
    data = {f"x{at}": list(values) for at, values in enumerate(zip(*rows, strict=True))}
    if has_target:
        classes = random.choice([2, 2, 3, 4])
        data["y"] = [0, 1, *(random.randrange(classes) for _ in rows[2:])]
    amounts = [random.choice([1, 1, 2, 3]) for _ in rows]
    keywords, weights = random.choice(
        [
            ({}, None),
            ({"counts": amounts}, amounts),
            ({"weights": [one / 10 for one in amounts]}, [Fraction(one, 10) for one in amounts]),
        ]
    )
    exact = oracle.table(list(data), zip(*data.values(), strict=True), weights)
    return Case(data, "y" if has_target else None, keywords, exact)


def with_difference_sets(sets, columns):
    """A table whose reducts are the minimal sets of columns that hit all of these."""
    rows = [[0] * columns] + [[int(column in one) for column in range(columns)] for one in sets]
    data = {column: [row[column] for row in rows] for column in range(columns)}
    return data | {"y": [0] + [1] * len(sets)}
