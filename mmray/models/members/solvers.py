"""Kernels that minimise penalised linear losses. Each improves its weights in place."""

import numpy as np

from mmray.common.arrays import Array
from mmray.common.compiled import njit

_SUMS = {"reassoc", "contract"}


@njit(cache=True, fastmath=_SUMS)
def _objective(A: Array, T: Array, cost: Array, hinge: bool, W: Array, P: Array) -> float:
    """The penalised loss. Leaves in `P` what `T` is compared with in the gradient."""
    scores = W @ A.T
    outputs, rows = T.shape
    total = 0.0
    for k in range(outputs):
        for j in range(W.shape[1] - 1):
            total += 0.5 * W[k, j] ** 2
    for i in range(rows):
        if hinge:
            side = 2 * T[0, i] - 1
            shortfall = max(0.0, 1 - side * scores[0, i])
            P[0, i] = T[0, i] - 2 * side * shortfall
            total += cost[i] * shortfall**2
            continue
        top = 0.0 if outputs == 1 else -np.inf
        for k in range(outputs):
            top = max(top, scores[k, i])
        mass = np.exp(-top) if outputs == 1 else 0.0
        for k in range(outputs):
            P[k, i] = np.exp(scores[k, i] - top)
            mass += P[k, i]
            total -= cost[i] * T[k, i] * scores[k, i]
        for k in range(outputs):
            P[k, i] /= mass
        total += cost[i] * (top + np.log(mass))
    return total


@njit(cache=True, fastmath=_SUMS)
def _hessian(A: Array, T: Array, cost: Array, hinge: bool, P: Array, stride: int) -> Array:
    """Return the penalised loss's Hessian, estimated from one row in `stride`."""
    if stride > 1:
        A, cost = A[::stride].copy(), cost[::stride] * stride
        T, P = T[:, ::stride].copy(), P[:, ::stride].copy()
    rows, width = A.shape
    H, weighted = np.empty((len(T) * width, len(T) * width)), np.empty((rows, width))
    for k in range(len(T)):
        for m in range(k + 1):
            for i in range(rows):
                bend = 2.0 * (P[0, i] != T[0, i]) if hinge else P[k, i] * ((k == m) - P[m, i])
                for j in range(width):
                    weighted[i, j] = cost[i] * bend * A[i, j]
            block = weighted.T @ A
            for a in range(width):
                for b in range(width):
                    H[k * width + a, m * width + b] = block[a, b]
    for a in range(len(H)):
        # The intercepts have no penalty; the small terms keep the matrix positive definite.
        H[a, a] += 1e-10 * H[a, a] + (1e-8 if a % width == width - 1 else 1.0)
    return H


@njit(cache=True, fastmath=_SUMS)
def _factored(H: Array) -> Array:
    """Cholesky's method on the lower triangle. At these sizes LAPACK's overhead would lead."""
    for a in range(len(H)):
        row = H[a]
        for b in range(a + 1):
            other, rest = H[b], row[b]
            for c in range(b):
                rest -= row[c] * other[c]
            row[b] = rest / other[b] if b < a else np.sqrt(max(rest, 1e-12))
    return H


@njit(cache=True, fastmath=_SUMS)
def _solved(L: Array, right: Array) -> Array:
    x = right.copy()
    for a in range(len(L)):
        row, rest = L[a], x[a]
        for c in range(a):
            rest -= row[c] * x[c]
        x[a] = rest / row[a]
    for a in range(len(L) - 1, -1, -1):
        row, own = L[a], x[a] / L[a, a]
        for c in range(a):
            x[c] -= row[c] * own
        x[a] = own
    return x


@njit(cache=True, fastmath=_SUMS)
def _corrected(L: Array, gradient: Array, moves: Array, turns: Array) -> Array:
    """The step by an old Hessian's factor `L` under BFGS' updates (Nocedal 1980), from the moves
    of the weights since then and the gradient's turns along them."""
    step, shares = gradient.copy(), np.empty(len(moves))
    for m in range(len(moves) - 1, -1, -1):
        shares[m] = (moves[m] @ step) / (moves[m] @ turns[m])
        step -= shares[m] * turns[m]
    step = _solved(L, step)
    for m in range(len(moves)):
        step += (shares[m] - (turns[m] @ step) / (moves[m] @ turns[m])) * moves[m]
    return step


@njit(cache=True, fastmath=_SUMS)
def newton(A: Array, T: Array, cost: Array, hinge: bool, W: Array) -> None:
    """Minimise sum(cost * loss) + |W|^2 / 2 by Newton's method with backtracking.

    `A` is (rows, width) and ends in a column of ones, whose weight is free; `T` is (outputs, rows)
    of targets; `W` is (outputs, width). The loss is logistic for one output and multinomial for
    more, or with `hinge` the squared hinge of one output.
    """
    outputs, width = W.shape
    P, trial = np.empty(T.shape), np.empty(W.shape)
    value = _objective(A, T, cost, hinge, W, P)
    # The steps correct the first Hessian, so of very many rows a part will do for it.
    stride = max(len(A) // max(10 * width, 2000), 1)
    factor, promised = _factored(_hessian(A, T, cost, hinge, P, stride)), np.inf
    patience = min(W.size // 4, 40)  # A Hessian costs about as much as this many steps.
    moves, turns = np.zeros((patience + 1, W.size)), np.zeros((patience + 1, W.size))
    known, age, gradient = 0, 0, np.zeros(W.size)
    for _ in range(200 * (patience + 1)):
        earlier, gradient = gradient, np.zeros(W.size)
        for k in range(outputs):
            part = gradient[k * width : (k + 1) * width]
            for j in range(width - 1):
                part[j] = W[k, j]
            for i in range(len(A)):
                residual = cost[i] * (P[k, i] - T[k, i])
                for j in range(width):
                    part[j] += residual * A[i, j]
        for a in range(W.size):
            turns[known, a] = gradient[a] - earlier[a]
        if known < patience and moves[known] @ turns[known] > 0:
            known += 1
        step, age = _corrected(factor, gradient, moves[:known], turns[:known]), age + 1
        if age > patience and gradient @ step > 0.1 * promised:  # Too slow a gain.
            factor, known, age = _factored(_hessian(A, T, cost, hinge, P, 1)), 0, 0
            step = _solved(factor, gradient)
        promised, length, before = np.dot(gradient, step), 1.0, value
        while True:
            for a in range(W.size):
                trial.flat[a] = W.flat[a] - length * step[a]
            value = _objective(A, T, cost, hinge, trial, P)
            if value <= before - 1e-4 * length * promised + 1e-12 * before or length < 1e-9:
                break
            length /= 2
        for a in range(W.size):
            moves[known, a], W.flat[a] = trial.flat[a] - W.flat[a], trial.flat[a]
        if promised <= 1e-10 * value:
            return


@njit(cache=True, fastmath=_SUMS)
def descend(AT: Array, target: Array, offset: Array, l1: float, l2: float, w: Array) -> None:
    """Minimise the logistic loss + l1 |w| + l2 |w|^2 / 2 by coordinate descent on quadratic
    approximations (Friedman, Hastie and Tibshirani 2010). `AT`, (width, rows), ends in ones."""
    width, rows = AT.shape
    bend, residual, scale = np.empty(rows), np.empty(rows), np.empty(width)
    last, lowest = w.copy(), np.inf
    for _ in range(200):
        scores, value = w @ AT, 0.0
        for j in range(width - 1):
            value += l1 * abs(w[j]) + l2 * w[j] ** 2 / 2
        for i in range(rows):
            score = min(max(scores[i] + offset[i], -500.0), 500.0)
            chance = 1 / (1 + np.exp(-score))
            bend[i], residual[i] = max(chance * (1 - chance), 1e-9), target[i] - chance
            value += (1 - target[i]) * score - np.log(chance)
        if value > lowest * (1 + 1e-9):
            for j in range(width):
                w[j] = (w[j] + last[j]) / 2
            continue
        if value > lowest * (1 - 1e-7):
            return
        lowest, everything, enough = value, True, 0.0
        for j in range(width):
            last[j], scale[j] = w[j], -1.0
        for sweep in range(1000):
            gained = 0.0
            for j in range(width):
                if w[j] == 0 and not everything:
                    continue
                x, slope = AT[j], 0.0
                for i in range(rows):
                    slope += x[i] * residual[i]
                penalised = j < width - 1
                if w[j] == 0 and abs(slope) <= l1 * penalised:
                    continue
                if scale[j] < 0:
                    curve = 1e-12
                    for i in range(rows):
                        curve += bend[i] * x[i] ** 2
                    scale[j] = curve
                pull = slope + scale[j] * w[j]
                new = np.sign(pull) * max(abs(pull) - l1 * penalised, 0.0)
                new /= scale[j] + l2 * penalised
                change, w[j] = new - w[j], new
                for i in range(rows):
                    residual[i] -= change * bend[i] * x[i]
                gained += scale[j] * change**2
            if sweep == 0:
                enough = max(1e-3 * gained, 1e-10 * value)
            if gained <= enough and everything:
                break
            everything = gained <= enough
