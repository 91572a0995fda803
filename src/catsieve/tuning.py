"""The constants of the method. `docs/method.md` says where each acts.

Gains are in nats of log-likelihood. The *stake* is the loss that a fit has removed, or the loss
that it leaves if that is less.
"""

# The guard

# The chance that pure noise gets anything chosen, and the part of it that is spent on pairs.
FALSE_ALARM_RATE = 0.05
PAIR_SHARE = 0.2
# Each column that is found makes another likelier, and eases the level: by this factor at most.
MOST_EASING = 5
# `discretize` judges columns one by one, so each gets a strict level and not a share of one.
BINNING_ALARM_RATE = 0.01
# The shares of a number's rows that are tested as a tail, at each end.
TAILS = (1 / 32, 1 / 8)
# A cluster sandwich has so many more degrees of freedom, since it is never less than its model.
PRIOR_GROUPS = 10

# The fit

# The objective may stay this far above its minimum, for each degree of freedom.
TOLERANCE = 0.01
# The range of a prior's variance.
NARROWEST_PRIOR, WIDEST_PRIOR = 1e-6, 200.0

# Shapes

# The bins in which a number's interactions are first looked for, and in which its curve is fitted.
COARSE_BINS, FINE_BINS = 4, 64
# The most bins of a label in an interaction.
COARSE_LABELS = 12
# A curve's waves, and how fast their prior variance falls: a line, a bend, a random walk.
WAVES = 16
DECAYS = (40, 4, 2)
# A table with searched bins needs this many rows for each slot.
ROWS_A_CELL = 10
# A combination of columns with fewer rows gets no effect of its own.
FEWEST_ROWS = 5
# Cuts also place values that were never seen. So integers that are too many to look like codes are
# only grouped if that has this many times the evidence.
GROUPS_LEAD = 2

# The search

# A column must gain this share of an average one's stake, and an interaction or a bin that share
# of the whole stake.
COLUMN_SHARE = 0.03
DETAIL_SHARE = 1e-4
# A first look, in coarse bins and without allowing for other columns, may show only this share of
# the evidence.
ROUGH_SHARE = 1 / 3
# The search stops once the guard has refused so many leads that looked weak to begin with.
MOST_REFUSALS = 8
# Under a limit, the search goes so many columns past it and then drops those that it misses least.
SPARE_COLUMNS = 3
# A column is named as an alternative if it has this share of a chosen one's worth in its place.
NEAR_EQUAL = 0.9
# Further tables are looked for in so many rounds, with a settled fit between them.
MOST_ROUNDS = 4
# Until the fit has settled, about this share of a new table's gain is left for others to claim.
UNSETTLED_SHARE = 0.02
# Among so few columns, all threes and the table of all are tried too.
FEW_COLUMNS = 8

# Bins

# What a bin of `discretize` must earn, besides paying for the search that found it.
BIN_PRICE = 2.5
# A class is rare if it has less than this part of an equal share of the rows.
RARE_SHARE = 0.2

# Segments

# The fewest rows in a segment.
FEWEST_IN_SEGMENT = 20
# A split must be worth this share of those before it, and a rounder cut may lose it.
LEAST_SPLIT_SHARE = 0.002
# Leaves that are alike may share a last segment, "all other rows", if that gains this share.
REST_SHARE = 0.03
# A list of numbers reads worse than a cut, so it must be worth this many times as much.
LIST_LEAD = 1.1
# A split that trails by so many standard errors still counts as a third of a rival, and a segment
# by so many.
CLOSE_SPLIT, CLOSE_SEGMENT = 2.5, 2

# The check on new rows

# The folds of a small table, which has fewer rows than this. A larger one has half as many.
FOLDS, SMALL_TABLE = 10, 5_000
# The share of the rows that are held out as later ones.
LATER_SHARE = 0.3
# The variance of a fit's tau on new rows, over what its own rows flatter it by for each of them.
FIT_VARIANCE = 8
