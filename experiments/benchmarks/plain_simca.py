"""Data-driven SIMCA as a user writes it with scikit-learn: the reference for numbers and speed."""

import numpy as np
from scipy.stats import chi2
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA


class PlainSIMCA(ClassifierMixin, BaseEstimator):
    def __init__(self, n_components=2):
        self.n_components = n_components

    def fit(self, X, y):
        self.classes_, self.models_ = np.unique(y), []
        for label in self.classes_:
            pca = PCA(self.n_components, random_state=0).fit(X[y == label])
            own = distances(pca, X[y == label])
            freedom = np.round(2 * own.mean(axis=0) ** 2 / own.var(axis=0, ddof=1)).clip(1, 250)
            self.models_.append((pca, freedom / own.mean(axis=0), chi2.isf(0.05, freedom.sum())))
        return self

    def accepts(self, X):
        return np.transpose([distances(pca, X) @ w <= limit for pca, w, limit in self.models_])

    def score(self, X, y):
        return (self.accepts(X) == (y[:, None] == self.classes_)).all(axis=1).mean()


def distances(pca, X):
    scores = pca.transform(X)
    residuals = X - pca.inverse_transform(scores)
    return np.column_stack([(scores**2 / pca.explained_variance_).sum(1), (residuals**2).sum(1)])
