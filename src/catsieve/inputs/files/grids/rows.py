"""One row of a grid."""

import re
from dataclasses import dataclass
from functools import cached_property

NUMERAL = re.compile(r"[+-]?[0-9][0-9.,:/ -]*")


@dataclass(frozen=True)
class Row:
    line: int  # where it starts, from 1
    cells: list[str]

    @cached_property
    def filled(self) -> list[int]:
        return [i for i, cell in enumerate(self.cells) if cell.strip()]

    def cell(self, at: int) -> str:
        return self.cells[at].strip() if at < len(self.cells) else ""

    @property
    def words(self) -> list[str]:
        return [self.cells[i].strip() for i in self.filled]

    @property
    def is_remark(self) -> bool:
        """Whether it is blank, or holds one cell of words."""
        return len(self.filled) <= 1 and not any(map(NUMERAL.fullmatch, self.words))
