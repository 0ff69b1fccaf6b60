"""Small operations on arrays with gaps."""

import numpy as np
import scipy  # It loads `special` on first use, which keeps refusals quick.

from mmray.common.arrays import Array, slices


def ratio(top: Array | float, bottom: Array | float, otherwise: float = np.nan) -> Array:
    """`top / bottom`, with `otherwise` where `bottom` is zero."""
    result = np.full(np.broadcast(top, bottom).shape, otherwise)
    return np.divide(top, bottom, out=result, where=np.not_equal(bottom, 0))


def known_mean(values: Array, axis: int = 0) -> Array:
    """The mean of what is not NaN; NaN, without a warning, where nothing is."""
    return ratio(np.nansum(values, axis=axis), np.sum(~np.isnan(values), axis=axis))


def known_variance(values: Array) -> Array:
    """The sample variance down the rows of what is not NaN; NaN for fewer than two values."""
    squares = np.nansum((values - known_mean(values)) ** 2, axis=0)
    return ratio(squares, np.maximum(np.sum(~np.isnan(values), axis=0) - 1, 0))


def ranks(X: Array) -> Array:
    """Ranks down each column, from 1. Ties share their mean rank and gaps stay gaps."""
    found, places = np.empty(X.shape[::-1]), np.arange(1.0, len(X) + 1)
    for columns in slices(len(found), 1 + 50_000 // max(len(X), 1)):  # They stay in the cache.
        values = np.array(X[:, columns].T, float, order="C")
        gaps = np.isnan(values)
        # NaN would rule out NumPy's fast sort, so gaps are put last as infinity.
        order = np.where(gaps, np.inf, np.minimum(values, np.finfo(float).max)).argsort()
        ordered = np.take_along_axis(values, order, 1)
        tied = ordered[:, 1:] == ordered[:, :-1]
        part = found[columns]
        np.put_along_axis(part, order, _middles(places, tied) if tied.any() else places, 1)
        part[gaps] = np.nan
    return found.T


def _middles(places: Array, tied: Array) -> Array:
    """The middle of each place's run of ties. `tied` links a place to the next."""
    first, last = np.tile(places, (2, len(tied), 1))
    first[:, 1:][tied], last[:, :-1][tied] = 0, np.inf
    return (np.maximum.accumulate(first, 1) + np.minimum.accumulate(last[:, ::-1], 1)[:, ::-1]) / 2


def normal_scores(X: Array) -> Array:
    """Each column's ranks as normal quantiles, with gaps in the middle."""
    return np.nan_to_num(scipy.special.ndtri(ranks(X) / (np.sum(~np.isnan(X), axis=0) + 1)))


def standardised(X: Array) -> Array:
    """Columns with mean 0 and variance 1; a constant column, and a gap, become 0."""
    mean = known_mean(X)
    centred = np.nan_to_num(X - mean)
    spread = np.sqrt(np.mean(centred**2, axis=0))
    return ratio(centred, np.where(spread > 1e-12 * np.abs(mean), spread, 0), 0.0)


def numbered(values: Array | None, rows: int) -> Array:
    """Each row's position among the distinct `values`; without any, every row has its own."""
    return np.arange(rows) if values is None else np.unique(values, return_inverse=True)[1]


def sums_by(X: Array, codes: Array) -> Array:
    """The sum of the rows of `X` for each code that occurs, in ascending order of code."""
    order = np.argsort(codes, kind="stable")
    return np.add.reduceat(X[order], np.unique(codes[order], return_index=True)[1], axis=0)


def means_by(X: Array, codes: Array) -> Array:
    """Return the mean of the rows of `X` for each code that occurs, in ascending order of code."""
    return sums_by(X, codes) / np.unique(codes, return_counts=True)[1][:, None]


def known_means_by(X: Array, codes: Array) -> Array:
    """Return the means for each code, as `means_by` does, of the values that are not NaN."""
    if len(np.unique(codes)) == len(codes):
        return X[codes.argsort()].astype(float, copy=False)
    return ratio(sums_by(np.nan_to_num(X), codes), sums_by(1.0 - np.isnan(X), codes))


def residuals(X: Array, basis: Array) -> Array:
    """Return the residuals of each column of `X` after projection onto the orthonormal `basis`."""
    return X - basis @ (basis.T @ X)


def indicators(codes: Array) -> Array:
    """(rows, levels): a 0/1 column for each value that occurs; a gap has none."""
    return (codes[:, None] == np.unique(codes[~np.isnan(codes)])).astype(float)


def known_quartiles(values: Array) -> Array:
    """(3, columns), of what is not NaN. NumPy's `nanquantile` loops over the columns."""
    places = np.outer([0.25, 0.5, 0.75], np.sum(~np.isnan(values), axis=0) - 1)
    ordered = np.sort(values, axis=0)
    below, above = (
        np.take_along_axis(ordered, f(places).astype(int), 0) for f in (np.floor, np.ceil)
    )
    return below + (above - below) * (places % 1)


def outer_quantile(values: Array, share: float, subjects: int) -> float:
    """Return the value under which `share` of new ones should fall, given so many `subjects`."""
    return float(np.quantile(values, np.clip((share * (subjects + 1) - 0.5) / subjects, 0, 1)))


def orthonormal_basis(X: Array) -> Array:
    """Return an orthonormal basis of the columns of `X` that are not all but zero."""
    vectors, lengths, _ = np.linalg.svd(X, full_matrices=False)
    return vectors[:, lengths > 1e-7]


def less_means_by(X: Array, codes: Array) -> Array:
    """Return each row less the mean of the rows with its code. Codes count from 0, without gaps."""
    return X - means_by(X, codes)[codes]


def varying(X: Array) -> Array:
    """Return which columns have more than one known value."""
    return np.fmax.reduce(X) > np.fmin.reduce(X)


def known_z_scores(X: Array) -> Array:
    """Return each column in sample standard deviations from its mean. Gaps stay gaps."""
    return ratio(X - known_mean(X), np.sqrt(known_variance(X)))
