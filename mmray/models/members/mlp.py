"""A perceptron with one hidden layer."""

from dataclasses import dataclass

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit
from mmray.models.members.member import Member, Reusable, class_indicators, from_logits
from mmray.outcomes.dataset import Dataset

_BATCH = 200


@dataclass(eq=False, repr=False)
class MLP(Member):
    """ReLU units trained by Adam, with the parameters, batches and stopping rule of scikit-learn's
    `MLPClassifier`. Importance is the size of a feature's summed paths to the output (Olden and
    Jackson 2002), times its spread."""

    hidden_units: int = 32
    alpha: float = 1e-4
    learning_rate_init: float = 0.01
    max_iter: int = 200
    random_state: int | None = None

    def _turn(self) -> float:
        return self.max_iter

    def _fit(self, train: Dataset, shared: Reusable) -> None:
        for parameter in ("hidden_units", "learning_rate_init", "max_iter"):
            self._require(getattr(self, parameter) > 0, parameter, "above 0")
        X, targets, self.spread_ = shared.once("inputs", lambda: _inputs(train))
        key = (self.hidden_units, self.alpha, self.learning_rate_init, self.random_state)
        state, progress = shared.once(key, lambda: self._start(X.shape[1], len(targets)))
        rates = float(self.alpha), float(self.learning_rate_init)
        _train(X, targets, self.hidden_units, *rates, self.max_iter, state, progress)
        self.n_iter_, edge = int(progress[0]), X.shape[1] * self.hidden_units
        self.hidden_ = state[0, :edge].reshape(-1, self.hidden_units).astype(np.float64)
        self.output_ = state[0, edge:].reshape(len(targets), -1).astype(np.float64)

    def _start(self, inputs: int, outputs: int) -> tuple[Array, Array]:
        """Glorot's weights above Adam's two moments; and epoch, best loss, stalls and a seed."""
        rng, units = np.random.default_rng(self.random_state), self.hidden_units
        edge = inputs * units
        state = np.zeros((3, edge + outputs * (units + 1)), np.float32)
        state[0] = 2 * rng.random(state.shape[1], np.float32) - 1
        state[0, :edge] *= np.sqrt(6 / (inputs - 1 + units))
        state[0, edge:] *= np.sqrt(6 / (units + outputs))
        return state, np.array([0, np.inf, 0, rng.integers(2**30)])

    def _probabilities(self, X: Array) -> Array:
        active = np.maximum(X @ self.hidden_[:-1] + self.hidden_[-1], 0)
        return from_logits(active @ self.output_[:, :-1].T + self.output_[:, -1])

    def _importance(self) -> Array:
        return np.abs(self.hidden_[:-1] @ self.output_[:, :-1].T).mean(axis=1) * self.spread_


def _inputs(train: Dataset) -> tuple[Array, Array, Array]:
    X = np.ones((len(train.X), train.X.shape[1] + 1), np.float32)
    X[:, :-1] = train.X
    return X, class_indicators(train), train.X.std(axis=0)


_FAST = {"reassoc", "contract", "arcp", "afn", "nsz"}


@njit(cache=True, fastmath=_FAST, error_model="numpy")
def _backpropagate(
    X: Array, T: Array, rows: Array, units: int, weights: Array, gradient: Array
) -> float:
    """The summed loss of `X`, whose targets are `T[:, rows]`. Fills in its `gradient`."""
    edge, outputs = X.shape[1] * units, len(T)
    hidden = X @ weights[:edge].reshape(X.shape[1], units)
    W, G = weights[edge:].reshape(outputs, -1), gradient[edge:].reshape(outputs, -1)
    G.fill(0)
    errors, back = np.empty(outputs), np.zeros(hidden.shape, np.float32)
    loss, zero = 0.0, np.float32(0)
    for i in range(len(X)):
        top = 0.0 if outputs == 1 else -np.inf
        for k in range(outputs):
            score = W[k, units]
            for u in range(units):
                score += max(hidden[i, u], zero) * W[k, u]
            errors[k], top = score, max(top, score)
            loss -= T[k, rows[i]] * score
        mass = np.exp(-top) if outputs == 1 else 0.0
        for k in range(outputs):
            errors[k] = np.exp(errors[k] - top)
            mass += errors[k]
        loss += top + np.log(mass)
        for k in range(outputs):
            error = np.float32(errors[k] / mass - T[k, rows[i]])
            if abs(error) < 1e-12:  # Subnormal numbers are slow.
                continue
            G[k, units] += error
            for u in range(units):
                G[k, u] += error * max(hidden[i, u], zero)
                back[i, u] += error * W[k, u] if hidden[i, u] > 0 else zero
    np.dot(X.T, back, gradient[:edge].reshape(X.shape[1], units))
    return loss


@njit(cache=True, fastmath=_FAST, error_model="numpy")
def _train(
    X: Array,
    T: Array,
    units: int,
    alpha: float,
    rate: float,
    epochs: int,
    state: Array,
    progress: Array,
) -> None:
    """Go on from `progress` until `epochs`, or until 11 epochs in a row gain under 1e-4."""
    f = np.float32
    weights, first, second = state[0], state[1], state[2]
    gradient, decay = np.empty(len(weights), f), np.full(len(weights), alpha, f)
    edge, batches = X.shape[1] * units, -(-len(X) // _BATCH)
    decay[edge - units : edge].fill(0)
    for k in range(len(T)):
        decay[edge + k * (units + 1) + units] = 0
    while progress[0] < epochs and progress[2] <= 10:
        order, loss = np.arange(len(X)), 0.0
        if batches > 1:
            np.random.seed(int(progress[3] + progress[0]))
            np.random.shuffle(order)
        for batch in range(batches):
            rows = order[batch * _BATCH : (batch + 1) * _BATCH]
            loss += _backpropagate(X[rows] if batches > 1 else X, T, rows, units, weights, gradient)
            step = progress[0] * batches + batch + 1
            pace = f(rate * np.sqrt(1 - 0.999**step) / (1 - 0.9**step))
            share, penalty = f(1 / len(rows)), f(0)
            for a in range(len(weights)):
                pull = decay[a] * weights[a]
                penalty += pull * weights[a]
                slope = (gradient[a] + pull) * share
                slope = slope if abs(slope) > f(1e-15) else f(1e-15)
                first[a] = f(0.9) * first[a] + f(0.1) * slope
                second[a] = f(0.999) * second[a] + f(0.001) * slope * slope
                weights[a] -= pace * first[a] / (np.sqrt(second[a]) + f(1e-8))
            loss += float(penalty) / 2
        loss /= len(X)
        progress[2] = progress[2] + 1 if loss > progress[1] - 1e-4 else 0
        progress[0], progress[1] = progress[0] + 1, min(progress[1], loss)
