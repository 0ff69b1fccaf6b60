"""The two ensembles as scikit-learn estimators that fit their own members."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from mmray.common.arrays import Array, ArrayTable
from mmray.common.errors import InputError
from mmray.fitting.ensembles.explain import MAX_COLUMNS, Explanation, explain
from mmray.fitting.ensembles.pipeline import fit_ensemble
from mmray.fitting.ensembles.recipes import recipe_of
from mmray.fitting.ensembles.stack import Stack
from mmray.fitting.ensembles.vote import Vote
from mmray.models.base import Classifier
from mmray.outcomes.dataset import Dataset
from mmray.study.catalogue import catalogue
from mmray.study.recipe import Recipe


class _Ensemble(Classifier):
    members: Sequence[Any] | None
    search: bool
    folds: int
    random_state: Any

    @abstractmethod
    def _design(self) -> tuple[str, Vote | Stack, dict[str, Any]]:
        """The entry in the catalogue, the combiner, and the settings of every member."""

    def learn(self, train: Dataset) -> Self:
        if self.folds < 2:
            raise InputError(f"`folds` must be 2 or more, not {self.folds}.")
        entry, combiner, settings = self._design()
        combiner.check(np.bincount(train.y))
        settings |= {"preprocess": {"metabolomics": ["autoscale"]}, "out_of_fold": self.folds}
        settings |= {} if self.search else {"search": {}}
        recipes: dict[str, Recipe] = {}
        for member in self.members or catalogue()[entry]["members"]:
            name = member if isinstance(member, str) else type(member).__name__
            name += f"_{len(recipes) + 1}" * (name in recipes)
            recipes[name] = Recipe(**dict(recipe_of(member)) | settings)
        self.seed_ = int(check_random_state(self.random_state).randint(2**31))
        self.ensemble_ = fit_ensemble(combiner, recipes, train, self.seed_)
        return self

    def probabilities(self, X: Array) -> Array:
        return self.ensemble_.predictions(X)

    def decide(self, probabilities: Array) -> Array:
        return self.ensemble_.model.decide(probabilities)

    def importance(self) -> Array:
        return self.ensemble_.importance()

    def details(self) -> dict[str, ArrayTable]:
        return self.ensemble_.model.details()

    def row_details(self, X: Array) -> dict[str, ArrayTable]:
        return self.ensemble_.model.row_details(self.ensemble_.prepare(X))

    def shap_values(self, X: ArrayLike, background: ArrayLike) -> Explanation:
        """Values, (rows, features), and base values that add up to the probability of the second
        class, or with more than two classes of the predicted one."""
        rows, target = self._checked(X), np.ones(len(np.asarray(X)), np.int64)
        if len(self.classes_) > 2:
            target = self.decide(self.probabilities(rows))
        found = explain(self.ensemble_, self._checked(background), rows, target, self.seed_)
        if found is None:
            raise InputError(f"SHAP values need members that read at most {MAX_COLUMNS} features.")
        return found


@dataclass(eq=False, repr=False)
class DoubleWeightedVote(_Ensemble):
    """An ensemble whose members vote by their out-of-fold accuracy and their confidence.

    The cut-off lies at a probability of one half, as scikit-learn expects.

    Parameters
    ----------
    members : sequence, optional
        Names in the catalogue, import paths or estimators. By default the paper's.
    gate : float, default=0.6
        The balanced accuracy that a member needs to vote.
    sensitivity : float, optional
        For two classes, the sensitivity that the cut-off keeps. By default it maximises
        Youden's J.
    search : bool, default=True
        Whether to tune the members that are named.
    genetic_budget : int, default=100
        The feature subsets that each member tries. With 0 it reads all features.
    smote_rows : int or None, default=100
        SMOTE brings each training set to this many balanced rows. None turns it off.
    folds : int, default=5
        The folds of the members' out-of-fold predictions.
    random_state : int, optional
        The seed of every random draw.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the probabilities.
    ensemble_ : EnsemblePipeline
        The fitted members and their combiner.
    feature_importances_ : ndarray
        The members' shares of importance, weighted by their say.

    References
    ----------
    "Double-Weighted Bayesian Model Combination for Metabolomics Data Description and Prediction".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from mmray.models import DoubleWeightedVote
    >>> X, y = load_iris(return_X_y=True)
    >>> model = DoubleWeightedVote(["lda", "knn"], search=False, genetic_budget=0).fit(X, y)
    >>> model.predict_proba(X).shape
    (150, 3)
    """

    members: Sequence[Any] | None = None
    gate: float = 0.6
    sensitivity: float | None = None
    search: bool = True
    genetic_budget: int = 100
    smote_rows: int | None = 100
    folds: int = 5
    random_state: Any = None

    def _design(self) -> tuple[str, Vote, dict[str, Any]]:
        genetic = {"budget": self.genetic_budget} if self.genetic_budget else None
        smote = None if self.smote_rows is None else {"rows": self.smote_rows}
        vote = Vote(self.gate, self.sensitivity, centred=True)
        return "dweml", vote, {"genetic": genetic, "smote": smote}


@dataclass(eq=False, repr=False)
class TopStack(_Ensemble):
    """A meta-model on the probabilities of the best few members.

    Parameters
    ----------
    members : sequence, optional
        Names in the catalogue, import paths or estimators. By default the paper's.
    top : int, default=3
        How many members, the best by out-of-fold AUC, feed the meta-model.
    meta : str or estimator, default="random_forest"
        The meta-model, given as a member is.
    n_features : int or None, default=10
        How many features each member reads. None is all.
    ranker : str, default="random_forest"
        The model whose importances choose those features.
    smote : bool, default=True
        Whether to balance the training rows by SMOTE.
    search : bool, default=True
        Whether to tune the members that are named.
    folds : int, default=5
        The folds of the members' out-of-fold predictions.
    random_state : int, optional
        The seed of every random draw.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the probabilities.
    ensemble_ : EnsemblePipeline
        The fitted members and their combiner.
    feature_importances_ : ndarray
        The members' shares of importance, weighted by their say.

    References
    ----------
    "A Comprehensive Machine Learning Approach for COVID-19 Target Discovery in the Small-Molecule
    Metabolome".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from mmray.models import TopStack
    >>> X, y = load_iris(return_X_y=True)
    >>> model = TopStack(["lda", "knn"], meta="logistic", search=False).fit(X, y)
    >>> model.predict_proba(X).shape
    (150, 3)
    """

    members: Sequence[Any] | None = None
    top: int = 3
    meta: Any = "random_forest"
    n_features: int | None = 10
    ranker: str = "random_forest"
    smote: bool = True
    search: bool = True
    folds: int = 5
    random_state: Any = None

    def _design(self) -> tuple[str, Stack, dict[str, Any]]:
        select = self.n_features and {"top": self.n_features, "by": self.ranker}
        return "stacking", Stack(self.top, meta=self.meta), {"select": select, "smote": self.smote}
