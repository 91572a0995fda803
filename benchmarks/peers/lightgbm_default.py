"""LightGBM with its defaults. After the table come the rows to fit, and the columns of labels."""

import sys

from lightgbm import LGBMClassifier
from timing import clock_and_processor, read_table, report

table, (fitted, *labels) = read_table(), map(int, sys.argv[2:])
x, y = table[:, :-1].copy(), table[:, -1]


def job():
    model = LGBMClassifier(verbose=-1).fit(x[:fitted], y[:fitted], categorical_feature=labels)
    if fitted < len(x):
        model.predict_proba(x[fitted:])


report(*clock_and_processor(job))
