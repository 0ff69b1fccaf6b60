"""The two convolutional networks of the multimodal protocol."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.utils import Tags

from mmray.common.arrays import Array, ArrayTable
from mmray.common.errors import InputError
from mmray.models.base import Classifier, at_least_one
from mmray.models.networks.architecture import Architecture, line, square
from mmray.models.networks.explain import expected_gradients, grad_cam
from mmray.models.networks.passes import forward
from mmray.models.networks.schedule import Schedule
from mmray.outcomes.dataset import Dataset
from mmray.stats.folds import holdout

PATH_DRAWS = 128  # As precise as the shap package's 200 independent draws.


@dataclass(eq=False, repr=False)
class Network(Classifier):
    """Trained by Adam on cross-entropy, without early stopping.

    `validation_fraction` of the rows, stratified and with groups kept whole, only feed the
    `val_` columns of `history_`. `weights_` are in Keras' order, with each kernel as a matrix.
    TensorFlow is loaded by the first fit; predicting and explaining do not need it.
    """

    epochs: int = 200
    batch_size: int = 32
    learning_rate: float = 0.001
    validation_fraction: float = 0.3
    random_state: int | None = None

    def learn(self, train: Dataset) -> Self:
        self._check_settings(train)
        from mmray.models.networks import graph

        rng = np.random.default_rng(self.random_state)
        net = self._architecture(train.X.shape[1], train.n_classes)
        fitted, held = np.arange(len(train.y)), np.arange(0)
        if self.validation_fraction:
            fitted, held = holdout(train.y, train.groups, self.validation_fraction, rng)
        schedule = Schedule.draw(fitted, held, self.epochs, self.batch_size, net, rng)
        self.weights_, logits = graph.train(
            net, net.initial_weights(rng), train.X, train.y, schedule, self.learning_rate
        )
        if not all(np.isfinite(w).all() for w in self.weights_):
            raise InputError("The network's weights overflowed. Log or scale the features.")
        self.history_ = schedule.history(logits, train.y)
        self.X_, self.y_, self.seed_ = train.X.copy(), train.y.copy(), int(rng.integers(2**32))
        self._training_attributions: Array | None = None
        return self

    def probabilities(self, X: Array) -> Array:
        # Single precision would round a row differently beside others, so only wide rows get it.
        return self._predicted(X.astype(np.float32) if self._net.chunk_size == 1 else X)

    def attributions(self, X: Array, y: Array) -> Array:
        if not (np.array_equal(X, self.X_) and np.array_equal(y, self.y_)):
            return self._explain(X, y)
        if self._training_attributions is None:
            self._training_attributions = self._explain(X, y)
        return self._training_attributions.copy()

    def shap_values(self, X: Array, targets: Array, background: Array) -> Array:
        """Return (rows, columns) expected gradients of the probability of each row's target."""
        p, rng = self._predicted(background.astype(np.float32)), np.random.default_rng(self.seed_)
        in_order = background[np.lexsort((p[:, -1], p.argmax(axis=1)))]
        return expected_gradients(self._net, self.weights_, X, targets, in_order, PATH_DRAWS, rng)

    def importance(self) -> Array:
        """The mean absolute attribution over the training rows."""
        return np.abs(self.attributions(self.X_, self.y_)).mean(axis=0)

    def details(self) -> dict[str, ArrayTable]:
        return {"epochs": self.history_}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # Pooling forgets which column a value stood in, which scikit-learn's toy data needs.
        tags.classifier_tags.poor_score = True
        return tags

    @property
    def _net(self) -> Architecture:
        return self._architecture(self.X_.shape[1], len(self.weights_[-1]))

    def _predicted(self, X: Array) -> Array:
        net, logits = self._net, np.empty((len(X), self._net.n_classes))
        # Larger chunks in double precision make the allocator return and refetch their memory.
        for chunk in net.chunks(len(X), 0.25 if X.dtype == np.float64 else 1):
            logits[chunk] = forward(np, net, self.weights_, X[chunk]).logits
        return softmax(logits, axis=1)

    def _check_settings(self, train: Dataset) -> None:
        for name in ("epochs", "batch_size"):
            at_least_one(name, getattr(self, name))
        if not self.learning_rate > 0:
            raise InputError(f"learning_rate must be above 0, not {self.learning_rate!r}.")
        if not 0 <= (fraction := self.validation_fraction) < 1:
            raise InputError(f"validation_fraction must be from 0 to below 1, not {fraction!r}.")
        if not train.X.shape[1]:
            raise InputError("No feature is left to train a network on. Check the filters.")

    @staticmethod
    @abstractmethod
    def _architecture(n_features: int, n_classes: int) -> Architecture: ...

    @abstractmethod
    def _explain(self, X: Array, y: Array) -> Array: ...


class CNN1D(Network):
    """A convolutional network along the row of features.

    Two convolutions (32 and 64 filters, kernel 2), each with ReLU and max pooling; global
    average pooling; 64 dense units; dropout 0.2; softmax. Scale the features first.

    Parameters
    ----------
    epochs : int, default=200
        The passes over the training rows, by Adam, without early stopping.
    batch_size : int, default=32
        The rows of one step.
    learning_rate : float, default=0.001
        Adam's step size.
    validation_fraction : float, default=0.3
        The share of rows that is not learned from, and only feeds the `val_` columns of
        `history_`.
    random_state : int, optional
        The seed of every random draw.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the probabilities.
    history_ : dict of ndarray
        The loss and the accuracy after each epoch.
    weights_ : list of ndarray
        The weights in Keras' order, each kernel as a matrix.
    feature_importances_ : ndarray
        The mean absolute SHAP value, by expected gradients from the training rows.

    References
    ----------
    As used in "When Clinical and Metabolomics Data Work Together: A Comparative Framework for
    Multimodal Disease Classification across Machine and Deep Learning".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from mmray.models import CNN1D
    >>> X, y = load_iris(return_X_y=True)
    >>> model = CNN1D(epochs=3, random_state=0).fit(X, y)
    >>> model.predict_proba(X).shape
    (150, 3)
    """

    _architecture = staticmethod(line)

    def _explain(self, X: Array, y: Array) -> Array:
        return self.shap_values(X, y if self._net.n_classes > 2 else np.ones_like(y), self.X_)


class CNN2D(Network):
    """A convolutional network on the features, which fill a square row by row.

    Two 3 x 3 convolutions (16 and 32 filters), each with ReLU and max pooling, the second only
    where the side exceeds 3; global average pooling; 64 dense units; softmax. Attributions are
    Grad-CAM for each row's own class, negative for a control of two classes.

    Parameters
    ----------
    epochs : int, default=200
        The passes over the training rows, by Adam, without early stopping.
    batch_size : int, default=32
        The rows of one step.
    learning_rate : float, default=0.001
        Adam's step size.
    validation_fraction : float, default=0.3
        The share of rows that is not learned from, and only feeds the `val_` columns of
        `history_`.
    random_state : int, optional
        The seed of every random draw.

    Attributes
    ----------
    classes_ : ndarray
        The labels, in the order of the probabilities.
    history_ : dict of ndarray
        The loss and the accuracy after each epoch.
    weights_ : list of ndarray
        The weights in Keras' order, each kernel as a matrix.
    feature_importances_ : ndarray
        The mean absolute Grad-CAM attribution of the training rows.

    References
    ----------
    As used in "When Clinical and Metabolomics Data Work Together: A Comparative Framework for
    Multimodal Disease Classification across Machine and Deep Learning".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from mmray.models import CNN2D
    >>> X, y = load_iris(return_X_y=True)
    >>> model = CNN2D(epochs=3, random_state=0).fit(X, y)
    >>> model.predict_proba(X).shape
    (150, 3)
    """

    _architecture = staticmethod(square)

    def details(self) -> dict[str, ArrayTable]:
        """Also `grad_cam`: the side of the map, and of the square that it is stretched over."""
        stages = self._net.stages
        sides = {"map_side": stages[-1].grid[0], "square_side": stages[0].grid[0]}
        return super().details() | {"grad_cam": {k: np.array([v]) for k, v in sides.items()}}

    def _explain(self, X: Array, y: Array) -> Array:
        maps = grad_cam(self._net, self.weights_, X, y)
        return maps if self._net.n_classes > 2 else maps * (2 * y - 1)[:, None]
