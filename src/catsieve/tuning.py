"""The constants that steer what `select` answers. `tests/test_tuning.py` shows what each prevents.

Gains are in nats of log-likelihood. The *stake* is the loss that has been removed, or that left if
it is less.
"""

# The chance that noise gets a column chosen, and the parts of it that single columns and pairs may
# spend. The rest allows for the shapes that each column tries.
FALSE_ALARM_RATE = 0.05
SINGLE_SHARE = 0.6
PAIR_SHARE = 0.2
# Once columns have been found, more are likely. A further one is tested at a level that is higher
# by its gain over this share of the initial loss, up to a false discovery rate of the same size.
EASING_SHARE = 2e-4
# The test within cells does not use a column's order, and loses power under weights and as the
# cells thin out. Then its p-value may be this many times too large.
VETO_SLACK = 20

# A column must gain this share of an average one's stake, and an interaction or a bin that share
# of the whole stake.
COLUMN_SHARE = 0.03
DETAIL_SHARE = 1e-4

# Cells are well filled, and a table is small enough, at this many rows for each.
ROWS_A_CELL = 10
# A combination of columns with fewer rows gets no effect of its own.
FEWEST_ROWS = 5
# Within groups, an effect is taken to be as steady as in so many more, unless they show otherwise.
PRIOR_GROUPS = 10

# The even bins in which a number is first looked at, and in which its effect is fitted.
COARSE_BINS = 4
FINE_BINS = 64
# The largest prior variance of log-odds.
WIDEST_PRIOR = 100.0
# Numbered classes are taken in order while so much of the first column's effect follows it.
ORDER_SHARE = 0.75
# Cuts also place values that were never seen. So integers that are too many to look like codes are
# only grouped if that has this many times the evidence.
GROUPS_LEAD = 2

# The variance of a fit's tau on new rows, over what its own rows flatter it by for each of them.
FIT_VARIANCE = 8
