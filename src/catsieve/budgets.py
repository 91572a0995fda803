"""Limits on time and memory, past which a search takes a shortcut. Only large tables reach them."""

# A fit holds every combination of its columns' codes that occurs. Past so many, it takes a random
# sample of the rows, with at most so many codes.
CELLS, SAMPLED_CODES = 2**21, 2**30
# A search with so many cells goes on with fewer rows: at least these, and enough that the least
# detail that matters has so many nats.
MANY_CELLS, FEWEST_KEPT, CLEAR_NATS = 2**15, 2**17, 5

# The slots of one table, and the sums in any one cross-table.
SLOTS, SUMS = 2**14, 2**22
# The cube of the side of the Hessian's dense block, times the fields.
DENSE_WORK = 2**26

# With more codes than this to screen at each step, a shortlist of the best columns is tried first.
SCREENED_CODES, SHORTLIST = 2**21, 64
# All pairs of columns are counted if their pairs of bins, times the rows, are no more than this.
# Otherwise those of so many columns are.
PAIR_WORK, PAIR_COLUMNS = 2**36, 128

# The codes that each node of a tree of segments counts. A wider table keeps its best columns.
NODE_CODES = 2**17
# So many of the best splits are each carried to a whole tree, while that reads so few codes.
TRIES, LOOK_AHEAD_WORK = 12, 2**30

# Folds are only scored until they have held out so many rows.
HELD_OUT_ROWS = 20_000
