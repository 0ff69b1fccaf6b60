"""The nine voting members as a script would fit them: scikit-learn and XGBoost, a fit at a time."""

import time
import warnings
from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier


def _calibrated(kind: type) -> Any:
    return lambda **given: CalibratedClassifierCV(kind(**given), cv=3, ensemble=False)


def _perceptron(hidden_units: int, **given: Any) -> MLPClassifier:
    return MLPClassifier((hidden_units,), learning_rate_init=0.01, random_state=0, **given)


TWINS = {
    "naive_bayes": GaussianNB,
    "elastic_net": lambda **given: LogisticRegression(solver="saga", random_state=0, **given),
    "logistic": LogisticRegression,
    "linear_svm": _calibrated(LinearSVC),
    "mlp": _perceptron,
    "decision_tree": lambda **given: DecisionTreeClassifier(random_state=0, **given),
    "random_forest": lambda **given: RandomForestClassifier(random_state=0, **given),
    "xgboost": lambda **given: XGBClassifier(n_jobs=1, **given),
    "kernel_svm": _calibrated(SVC),
}


def scored(member: str, candidate: dict, X: Any, y: Any, held_X: Any, held_y: Any) -> tuple:
    """The AUC on the held rows, and the processor seconds of fitting and predicting."""
    warnings.simplefilter("ignore")
    start = time.process_time()
    scores = TWINS[member](**candidate).fit(X, y).predict_proba(held_X)[:, 1]
    seconds = time.process_time() - start
    return roc_auc_score(held_y, scores), seconds
