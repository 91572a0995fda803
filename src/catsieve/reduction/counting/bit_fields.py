"""Columns as bit fields of 64-bit words, so that one operation compares many of them."""

from collections.abc import Iterable, Sequence

import numpy as np

from catsieve.arrays import Codes, Ints

WORD_BITS = 64
_ROWS_IN_CACHE = 2**15


class BitFields:
    """Column c lies in word `word[c]` of each row, from bit `shift[c]` up.

    The levels of a word's columns are numbered in one run of *slots*. For a bit of word w,
    `layout[w, bit]` holds the mask, the shift and the first slot of the column it belongs to.
    """

    def __init__(self, sizes: Ints) -> None:
        self.slots: list[int] = []
        self._places: list[tuple[int, int]] = []
        self.word, self.shift = np.zeros((2, len(sizes)), np.int64)
        layouts: list[Codes] = []
        shift = WORD_BITS
        for column, size in enumerate(sizes.tolist()):
            width = max((size - 1).bit_length(), 1)
            if shift + width > WORD_BITS:
                layouts.append(np.zeros((WORD_BITS, 3), np.uint64))
                self.slots.append(0)
                shift = 0
            mask = (2**width - 1) << shift
            layouts[-1][shift : shift + width] = np.array([mask, shift, self.slots[-1]], np.uint64)
            self._places.append((len(layouts) - 1, mask))
            self.word[column], self.shift[column] = len(layouts) - 1, shift
            self.slots[-1] += size
            shift += width
        self.layout = np.array(layouts)

    def pack(self, columns: Sequence[Codes] | Codes, rows: int) -> Codes:
        """The codes, as a matrix of words by rows."""
        words = np.zeros((len(self.slots), rows), np.uint64)
        places = list(zip(columns, self.word.tolist(), self.shift.tolist(), strict=True))
        for start in range(0, rows, _ROWS_IN_CACHE):
            some = slice(start, start + _ROWS_IN_CACHE)
            for codes, word, shift in places:
                words[word, some] |= np.left_shift(codes[some], shift, dtype=np.uint64)
        return words

    def unpack(self, words: Codes, column: int, rows: Ints | slice) -> Codes:
        """One column's codes on some rows."""
        word, mask = self._places[column]
        codes: Codes = (words[word, rows] & np.uint64(mask)) >> np.uint64(self.shift[column])
        return codes.astype(np.uint32)

    def masks(self, columns: Iterable[int]) -> list[tuple[int, int]]:
        """Each word that holds some of these columns, with their bits."""
        masks: dict[int, int] = {}
        for column in columns:
            word, mask = self._places[column]
            masks[word] = masks.get(word, 0) | mask
        return list(masks.items())
