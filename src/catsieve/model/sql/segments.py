"""Segments as one CASE, nested as their questions are."""

from catsieve.model.segments import Question, Segmentation, Tree
from catsieve.model.sql.cases import bin_test
from catsieve.model.sql.dialects import dialect_named
from catsieve.model.sql.names import require_apart, source_columns, table_name
from catsieve.model.sql.queries import first_that_fits, label_cases, named
from catsieve.model.sql.scoring import select


def segments_query(found: Segmentation, table: str, dialect: str, bins: bool) -> str:
    """The table's columns, the number of each row's segment and, with `bins`, the labels."""
    engine, columns = dialect_named(dialect), found.bins.columns
    taken = [*columns, *found.bins.set_aside, *found.bins.target]
    require_apart(columns, taken, engine)
    asked = list(zip(columns.items(), source_columns(columns, engine), strict=True))

    def case(tree: Tree, margin: str) -> str:
        if not isinstance(tree, Question):
            return str(tree + 1)
        lines, inner = ["CASE"], margin + "  "
        while isinstance(tree, Question):
            (name, one), source = asked[tree.feature]
            tests = bin_test(name, one, source, tree.bins, engine, inner + "  ")
            test = f"{inner}  OR ".join(tests)
            lines.append(f"WHEN {test} THEN {case(tree.yes, inner)}")
            tree = tree.no
        return inner.join([*lines, f"ELSE {tree + 1}"]) + f"{margin}END"

    values = [("segment", case(found.tree, "\n    "))]
    values += label_cases(columns, engine) if bins else []
    query = select(["t.*", *named(values, taken, engine)], f"{table_name(table, engine)} AS t")
    return first_that_fits([query], engine)
