"""Whether two predictors say the same, in words."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from catsieve.report.document import Document, Section, Table
from catsieve.report.formatting import number
from catsieve.report.wording.words import listed

RELATIONS = {
    "E1": "they group the rows in the same way, and each determines the target",
    "E2": "each determines the target",
    "E2'": "they group the rows in the same way",
    "E3": "they mistake the same classes for each other, equally often",
    "E4": "they help equally with each class",
    "E5": "they have the same tau",
}


@dataclass(frozen=True, eq=False, repr=False)
class Relations:
    """Which relations hold between the predictors `a` and `b`, and the tau of each."""

    target: list[Hashable]
    a: list[Hashable]
    b: list[Hashable]
    holds: dict[str, bool]
    taus: tuple[float, float]
    notes: Sequence[str]

    @property
    def strongest(self) -> str | None:
        """The strongest relation that holds. There is one, since E2 with E2' is E1."""
        return next((name for name, holds in self.holds.items() if holds), None)

    @property
    def summary(self) -> str:
        """The strongest relation, in words."""
        a, b = (" + ".join(map(str, names)) or "no column" for names in (self.a, self.b))
        start = f"As predictors of {listed(self.target)}, {a} and {b} are"
        if self.strongest is None:
            taus = " and ".join(map(number, self.taus))
            return f"{start} not equivalent in any sense: their taus differ ({taus})."
        return f"{start} equivalent in the sense {self.strongest}: {RELATIONS[self.strongest]}."


def equivalence_document(found: Relations) -> Document:
    """The strongest relation in a sentence, and then all six."""
    rows = [[name, "yes" if found.holds[name] else "no", text] for name, text in RELATIONS.items()]
    caption = "From the strongest to the weakest. These are facts about these rows, not tests."
    section = Section("Relations", caption, Table(["relation", "holds", "meaning"], rows))
    return Document("Whether two predictors say the same", [found.summary], [section], found.notes)
