from weakref import ref

import numpy as np

from catsieve.runtime.memory import empty_column, owned


def test_columns_never_overlap_and_are_freed_with_the_last():
    kinds = [np.dtype(one) for one in (np.uint8, np.uint16, np.uint32)] * 8
    columns = [empty_column(700_001, kind) for kind in kinds]
    for value, column in enumerate(columns):
        column[:] = value
    assert [np.unique(column).tolist() for column in columns] == [[at] for at in range(len(kinds))]
    block = ref(column.base)
    del columns, column
    assert block() is None


def test_only_what_may_be_the_users_is_copied():
    theirs = np.arange(300_000, dtype=np.uint32)
    ours = owned(theirs[1:])
    assert not np.shares_memory(ours, theirs)
    assert (ours == theirs[1:]).all()
    assert owned(ours) is ours
