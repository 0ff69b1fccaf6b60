"""The scikit-learn pipelines that a careful user would write, as the bar for `standard`."""

import numpy as np
from scipy.stats import rankdata
from sklearn.cross_decomposition import PLSRegression
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from xgboost import XGBClassifier


def models(width: int) -> dict[str, tuple[object, dict]]:
    lasso = LogisticRegression(l1_ratio=1, solver="liblinear", random_state=0)
    boosted = XGBClassifier(
        n_estimators=200, max_depth=3, learning_rate=0.1, subsample=0.8, colsample_bytree=0.5
    )
    return {
        "PLS-DA": (PLSRegression(), {"n_components": [1, 2, 3, 4, 5]}),
        "Ridge": (LogisticRegression(max_iter=1000), {"C": [0.001, 0.01, 0.1, 1, 10]}),
        "Lasso": (lasso, {"C": [0.03, 0.1, 0.3, 1, 3]}),
        "SVM": (SVC(), {"C": [1, 10], "gamma": [0.1 / width, 1 / width]}),
        "Forest": (RandomForestClassifier(300, random_state=0), {}),
        "XGBoost": (boosted.set_params(n_jobs=1), {}),
    }


def log_scaled(train: np.ndarray, test: np.ndarray, logged: bool) -> list[np.ndarray]:
    """Zeros and gaps become a fifth of the training minimum; then logarithms and autoscaling."""
    if not logged:
        floor = np.where(train > 0, train, np.inf).min(axis=0) / 5
        floor[np.isinf(floor)] = 1
        train, test = (np.log(np.where(X > 0, X, floor)) for X in (train, test))
    scaler = StandardScaler().fit(train)
    return [scaler.transform(X) for X in (train, test)]


def case_scores(model: object, X: np.ndarray) -> np.ndarray:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, 1]
    return getattr(model, "decision_function", model.predict)(X)


def plain_scores(train, test: np.ndarray, logged: bool) -> dict[str, np.ndarray]:
    """Each model's scores for the rows `test`, and the mean of their ranks."""
    X, test = log_scaled(train.X, test, logged)
    folds = StratifiedKFold if train.groups is None else StratifiedGroupKFold
    inner = list(folds(5, shuffle=True, random_state=0).split(X, train.y, train.groups))
    scores = {}
    for name, (model, grid) in models(X.shape[1]).items():
        if grid:
            search = GridSearchCV(model, grid, scoring=_auc, cv=inner)
            scores[name] = case_scores(search.fit(X, train.y).best_estimator_, test)
        else:
            scores[name] = case_scores(model.fit(X, train.y), test)
    return scores | {"All six": np.mean([rankdata(s) for s in scores.values()], axis=0)}


def _auc(model: object, X: np.ndarray, y: np.ndarray) -> float:
    return roc_auc_score(y, case_scores(model, X))
