"""Fit AutoGluon's default on one split. Runs in AutoGluon's own environment.

Reads a line with the path of an .npz file (X, y, test) and answers with a line of JSON, so that
the imports are paid once.
"""

import json
import sys
import tempfile
import time
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor

for line in sys.stdin:
    split = np.load(line.strip())
    train, test = (pd.DataFrame(split[part]).add_prefix("x") for part in ("X", "test"))
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
        start = time.process_time()
        predictor = TabularPredictor("y", eval_metric="roc_auc", path=f"{folder}/fit", verbosity=0)
        predictor.fit(train.assign(y=split["y"]), num_cpus=1)
        scores = predictor.predict_proba(test)[1].tolist()
        seconds = time.process_time() - start
        answer = {"scores": scores, "seconds": seconds, "models": predictor.model_names()}
    print(json.dumps(answer), flush=True)
