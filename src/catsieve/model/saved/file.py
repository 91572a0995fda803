"""Reading and writing a model's JSON."""

import json
import os
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from catsieve.errors import FileError, OptionError
from catsieve.model.bins import Bins
from catsieve.model.record import Record
from catsieve.model.saved import version_1, version_2
from catsieve.model.segments import CheckedSegments
from catsieve.runtime.writing import replacing

VERSION = 2
_LONGEST_LINE = 160
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def write_model(model: Bins | Record | CheckedSegments, path: str | os.PathLike[str]) -> None:
    """Write the file whole, or leave what was there."""
    try:
        text = _indented(version_2.Model.of(model).model_dump(exclude_defaults=True))
    except ValidationError as error:
        raise FileError(f"This model cannot be saved ({_fault(error)}).") from None
    except ValueError as error:  # pydantic wraps the refusal of a label
        raise error.__cause__ or error from None
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8", newline="\n")


def read_model(path: str | os.PathLike[str]) -> Bins | Record | CheckedSegments:
    """Read the file, and check all of it."""
    name = repr(os.fspath(path))
    try:
        content = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise FileError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
    except (ValueError, RecursionError) as error:
        raise FileError(
            f"{name} is damaged, or is not a catsieve model: it is not complete JSON ({error}). "
            "Pass a file that `save` or --save wrote."
        ) from error
    if not isinstance(content, dict) or content.get("format") != "catsieve":
        raise FileError(f"{name} is not a catsieve model. Pass a file that `save` or --save wrote.")
    if isinstance(version := content.get("version"), int) and version > VERSION:
        raise FileError(
            f"{name} was saved by a newer catsieve, in version {version} of the format. This one "
            f"reads up to version {VERSION}. Upgrade catsieve."
        )
    try:
        layout = version_1.Model if version == 1 else version_2.Model
        return layout.model_validate(content).restored()
    except OptionError as error:
        raise _damaged(path, "its class weights do not match its classes") from error
    except RecursionError:
        raise _damaged(path, "a label is nested too deeply") from None
    except ValidationError as error:
        raise _damaged(path, _fault(error)) from None


def _fault(error: ValidationError) -> str:
    """The first thing that is wrong, and where."""
    first = error.errors()[0]
    fault = first["msg"].removeprefix("Value error, ")
    place = ".".join(map(str, first["loc"]))
    return f"{fault}, at {place!r}" if place else fault


def _damaged(path: str | os.PathLike[str], fault: str) -> FileError:
    """The error for a file of ours that makes no model."""
    return FileError(
        f"{os.fspath(path)!r} is damaged ({fault}). Restore a copy, or save the model again."
    )


def _indented(value: Any, margin: str = "\n") -> str:
    """Indented JSON that keeps a record or a row of numbers on one line."""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    if {dict, list}.isdisjoint(map(type, items)):
        return _encode(value)
    inner, (opening, closing) = margin + "  ", "{}" if isinstance(value, dict) else "[]"
    keys = [f'"{key}": ' for key in value] if isinstance(value, dict) else [""] * len(value)
    parts = [key + _indented(item, inner) for key, item in zip(keys, items, strict=True)]
    if sum(map(len, parts)) + 2 * len(parts) <= _LONGEST_LINE:
        return opening + ", ".join(parts) + closing
    return opening + inner + f",{inner}".join(parts) + margin + closing
