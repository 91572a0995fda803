"""The names in a query: its table, the columns that it reads, and those that it adds."""

import csv
from collections.abc import Collection, Hashable, Iterable

from catsieve.errors import ColumnError, OptionError
from catsieve.model.sql.dialects import Dialect


def table_name(table: str, dialect: Dialect) -> str:
    """A table's name, quoted. Dots separate its parts, except between double quotes."""
    try:
        (parts,) = csv.reader([table], delimiter=".", strict=True)
    except csv.Error:
        parts = []
    if not parts or not all(parts):
        raise OptionError(
            f"{table!r} is not a table's name. Write it like orders or sales.orders, with double "
            "quotes around a part that holds a dot."
        )
    return ".".join(map(dialect.name, parts))


def step_prefix(table: str) -> str:
    """A start for the names of a query's own steps, so that none of them hides the table."""
    prefix = "catsieve_"
    while prefix in table.casefold():
        prefix += "_"
    return prefix


def require_apart(read: Collection[Hashable], others: Iterable[Hashable], dialect: Dialect) -> None:
    """Refuse a table in which the engine could take another column for one that is read."""
    by_key = {_key(name, dialect): name for name in read}
    for other in (*read, *others):
        if (name := by_key.get(_key(other, dialect), other)) != other:
            raise ColumnError(
                f"Columns {other!r} and {name!r} have the same name in {dialect.engine}. "
                "Rename one, and fit again."
            )


def _key(name: Hashable, dialect: Dialect) -> str:
    return str(name).encode().lower().decode() if dialect.folds_case else str(name)


def source_columns(names: Iterable[Hashable], dialect: Dialect) -> list[str]:
    """The columns of the table, whose alias is t."""
    return [f"t.{dialect.name(str(name))}" for name in names]


def new_columns(wanted: Iterable[str], taken: Iterable[Hashable], dialect: Dialect) -> list[str]:
    """Names that the engine allows, each numbered if it would clash with another."""
    used = {str(name).casefold() for name in taken}
    names = []
    for text in wanted:
        stem = "".join(one if dialect.allows_in_names(one) else "_" for one in text).encode()
        name, number = stem[: dialect.longest_name].decode(errors="ignore"), 1
        while name.casefold() in used:
            number += 1
            suffix = f"_{number}"
            name = stem[: dialect.longest_name - len(suffix)].decode(errors="ignore") + suffix
        used.add(name.casefold())
        names.append(dialect.name(name))
    return names
