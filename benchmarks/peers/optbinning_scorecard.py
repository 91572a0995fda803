"""optbinning's scorecard with default bins, on the columns whose information value is 0.02 or more.

It takes a CSV file whose last column is the target, the event, and the number of folds.
"""

import sys
import time

import numpy as np
import pandas as pd
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from timing import report

path, event, count = sys.argv[1:]
table = pd.read_csv(path, keep_default_na=False, na_values=[""])
x, y = table.iloc[:, :-1], (table.iloc[:, -1] == event).to_numpy(int)
labels = list(x.select_dtypes(exclude="number"))
x, folds = x.astype(dict.fromkeys(labels, object)), np.arange(len(y)) % int(count)
seconds, figures = 0, []
for held in (folds == fold for fold in range(int(count))):
    start = time.process_time()
    process = BinningProcess(
        list(x), categorical_variables=labels, selection_criteria={"iv": {"min": 0.02}}
    )
    card = Scorecard(process, LogisticRegression()).fit(x[~held], y[~held])
    chances = card.predict_proba(x[held])[:, 1]
    seconds += time.process_time() - start
    figures.append((roc_auc_score(y[held], chances), card.binning_process_.get_support().sum()))
report(seconds, np.mean(figures, 0).tolist())
