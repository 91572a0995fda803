"""What a set of columns must achieve, and which of its columns that takes."""

from collections.abc import Sequence

from catsieve.reduction.counting.seam import Impurity, UnsettledCells

# Sums of floats that differ by less than this part of their size count as equal.
ROUNDING = 1e-11


class Goal:
    """To lose nothing. A set that meets a goal still does with more columns."""

    def is_met(self, cells: UnsettledCells) -> bool:
        """Whether the columns that made these cells are enough."""
        return not cells.count

    def core(self, cells: UnsettledCells, columns: Sequence[int]) -> list[int]:
        """The columns that the cells need even when they have all the others."""
        return self._needed(cells, columns, dropping=False)

    def prune(self, cells: UnsettledCells, columns: Sequence[int]) -> list[int]:
        """The columns that remain when each in turn is dropped if the rest are enough."""
        return self._needed(cells, columns, dropping=True)

    def fall_short(
        self, cells: UnsettledCells, columns: Sequence[int]
    ) -> tuple[UnsettledCells, list[int]]:
        """Add each column in turn unless it would meet the goal, which all together must.

        Returns the cells reached and the columns left out, of which every reduct has one.
        """
        if len(columns) <= 1:
            return cells, list(columns)
        left_out: list[int] = []
        for half in _halves(columns):
            is_last_hope = not left_out and half[-1] == columns[-1]
            if is_last_hope or self.is_met(finer := cells.refine(half)):
                finer, more = self.fall_short(cells, half)
                left_out += more
            cells = finer
        return cells, left_out

    def _needed(
        self, cells: UnsettledCells, columns: Sequence[int], *, dropping: bool
    ) -> list[int]:
        """Test by halves: a half is tested on cells that the other half has mostly settled."""
        if self.is_met(cells):
            return []
        if len(columns) <= 1:
            return list(columns)
        early, late = _halves(columns)
        needed = self._needed(cells.refine(late), early, dropping=dropping)
        others = needed if dropping else early
        return needed + self._needed(cells.refine(others), late, dropping=dropping)


class ShareGoal(Goal):
    """To remove a share of the impurity that all the columns remove."""

    def __init__(self, root: UnsettledCells, impurity: Impurity, share: float) -> None:
        self._impurity = impurity
        self._allowed = root.excess(impurity) * (1 - share + ROUNDING * share)

    def is_met(self, cells: UnsettledCells) -> bool:
        return super().is_met(cells) or cells.excess(self._impurity) <= self._allowed


def _halves(columns: Sequence[int]) -> tuple[Sequence[int], Sequence[int]]:
    return columns[: len(columns) // 2], columns[len(columns) // 2 :]
