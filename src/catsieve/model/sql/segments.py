"""Segments as one CASE, nested as their questions are."""

from catsieve.model.segments import Question, Segmentation, Tree
from catsieve.model.sql.cases import bin_test
from catsieve.model.sql.dialects import dialect_named
from catsieve.model.sql.names import new_columns, require_apart, source_columns, table_name
from catsieve.model.sql.queries import first_that_fits
from catsieve.model.sql.scoring import select


def segments_query(found: Segmentation, table: str, dialect: str) -> str:
    """The table's columns, and the number of each row's segment."""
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

    [name], value = new_columns(["segment"], taken, engine), case(found.tree, "\n    ")
    query = select(["t.*", f"{value} AS {name}"], f"{table_name(table, engine)} AS t")
    return first_that_fits([query], engine)
