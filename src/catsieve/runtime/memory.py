"""Room for coded columns.

Fresh memory costs more to touch than to fill, unless it comes in huge pages, which NumPy asks for
only from 4 MiB up. So smaller columns are cut from shared blocks. A block lives as long as any of
its columns, so those should be freed together.
"""

import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary, ref

import numpy as np

from catsieve.arrays import Array, Codes

Empty = Callable[[int, np.dtype[Any]], Codes]

_SHARING_SIZES = range(2**17, 2**22)
_BLOCK_BYTES, _CACHE_LINE = 2**24, 64

_blocks = WeakValueDictionary[int, Array]()
_latest = threading.local()


def empty_column(rows: int, dtype: np.dtype[Any]) -> Codes:
    """As `np.empty`."""
    size = rows * dtype.itemsize
    if size not in _SHARING_SIZES:
        return np.empty(rows, dtype)
    block, start = getattr(_latest, "block", lambda: None)(), getattr(_latest, "used", 0)
    if block is None or start + size > _BLOCK_BYTES:
        block, start = np.empty(_BLOCK_BYTES, np.uint8), 0
        _blocks[id(block)], _latest.block = block, ref(block)
    _latest.used = start + size + -size % _CACHE_LINE
    return block[start : start + size].view(dtype)


def owned(codes: Codes) -> Codes:
    """The codes, or a copy if their memory may be the user's."""
    if codes.flags.owndata or id(codes.base) in _blocks:
        return codes
    copy = empty_column(len(codes), codes.dtype)
    copy[:] = codes
    return copy
