"""Khiops with five columns: probabilities for the second CSV file, fitted on the first.

The target is last. Labels are coded as L0, L1 and so on, since Khiops fails on some text.
"""

import json
import os
import sys
import warnings

import pandas as pd
from khiops.sklearn import KhiopsClassifier

os.environ["KHIOPS_PROC_NUMBER"] = "1"
warnings.filterwarnings("ignore", "Sample datasets")

train, test = (pd.read_csv(path) for path in sys.argv[1:3])
model = KhiopsClassifier(n_trees=0, n_selected_features=5)
model.fit(train.iloc[:, :-1], train.iloc[:, -1])
probabilities = model.predict_proba(test.iloc[:, :-1])
print(json.dumps({"classes": model.classes_.tolist(), "probabilities": probabilities.tolist()}))
