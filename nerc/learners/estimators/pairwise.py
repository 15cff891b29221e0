"""A linear SVM for each pair of classes, as Weka's SMO has it."""

from itertools import combinations
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.extmath import row_norms
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nerc.arrays import Array
from nerc.kernels import kernel

_CHUNK = 1 << 22  # decision values held at once
_FULL_PASS = 8
_NEAR = 0.3  # how far from the margin a row may be and stay among the active ones


class PairwiseSVM(ClassifierMixin, BaseEstimator):
    """Pairwise classification with the hinge loss and a linear kernel.

    ``OneVsOneClassifier`` keeps a dense vector per pair, which for 20 types and a vocabulary of features
    is hundreds of megabytes. Only support vectors give a feature weight, so these are kept sparse.

    A class is as likely as it is in its worst duel. One that wins all its duels is therefore chosen, as
    in a vote, and there are no ties to break.

    Parameters
    ----------
    C : float
        The cost of a margin violation.
    tol : float
        Stop when no row violates the conditions of the optimum by more.
    max_iter : int
        The most passes of dual coordinate descent per pair.
    """

    def __init__(self, *, C: float = 1.0, tol: float = 0.1, max_iter: int = 40, random_state: Any = None):
        self.C = C
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        check_scalar(self.C, "C", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float32)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        # Equal cases become one with their costs added. A random projection finds them.
        # The cases are shuffled once, so that every full pass can read memory in order.
        random = check_random_state(self.random_state)
        keys = X @ random.random_sample(X.shape[1]) + 1j * codes
        _, order, copies = np.unique(keys, return_index=True, return_counts=True)
        shuffle = random.permutation(len(order))
        order, copies = order[shuffle], copies[shuffle]
        X, codes, costs = sparse.csr_matrix(X)[order], codes[order], float(self.C) * copies
        X.sum_duplicates()
        matrix = X.indptr.astype(np.int64), X.indices.astype(np.uint32), X.data
        curvature = row_norms(X, squared=True) + np.float32(1)
        members = [np.flatnonzero(codes == code) for code in range(len(self.classes_))]
        columns, values, intercepts, self.n_iter_ = [np.zeros(0, np.intp)], [np.zeros(0, np.float32)], [], 0
        for first, second in combinations(range(len(members)), 2):
            rows = np.sort(np.concatenate([members[first], members[second]]), kind="stable")
            signs, weights = np.where(codes[rows] == first, 1.0, -1.0), np.zeros(X.shape[1], np.float32)
            limits = float(self.tol), self.max_iter, random.randint(2**31)
            intercept, passes = _descend(*matrix, curvature, costs, rows, signs, weights, *limits)
            columns.append(np.flatnonzero(weights))
            values.append(weights[columns[-1]])
            intercepts.append(intercept)
            self.n_iter_ = max(self.n_iter_, passes)
        edges = np.cumsum(list(map(len, columns)))
        by_pair = np.concatenate(values), np.concatenate(columns), edges
        coef = sparse.csc_matrix(by_pair, (X.shape[1], len(intercepts))).tocsr()
        # Plain arrays, which can be stored as data.
        self.weights_, self.intercept_ = (coef.data, coef.indices, coef.indptr), np.array(intercepts)
        return self

    @property
    def coef_(self) -> sparse.csr_matrix:
        """A row per feature and a column per pair of classes. Positive weights favour the pair's first."""
        return sparse.csr_matrix(self.weights_, (self.n_features_in_, len(self.intercept_)))

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        X = sparse.csr_matrix(validate_data(self, X, accept_sparse="csr", reset=False))
        first, second = np.triu_indices(len(self.classes_), 1)
        coef, worst = self.coef_, np.empty((X.shape[0], len(self.classes_)))
        step = max(_CHUNK // (len(first) + 1), 1)
        for start in range(0, X.shape[0], step):
            duels = (X[start : start + step] @ coef).toarray() + self.intercept_
            for code in range(len(self.classes_)):
                own = np.hstack([duels[:, first == code], -duels[:, second == code]])
                worst[start : start + step, code] = own.min(axis=1, initial=np.inf)
        chances = expit(2 * worst).clip(1e-300)
        return chances / chances.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


@kernel(fastmath=True)
def _descend(
    starts: Array,
    columns: Array,
    values: Array,
    curvature: Array,
    costs: Array,
    rows: Array,
    signs: Array,
    weights: Array,
    tol: float,
    max_iter: int,
    seed: int,
) -> tuple[float, int]:
    """Dual coordinate descent into ``weights``. Returns the intercept and the number of passes.

    Nearly all words are plainly no entity, so only every ``_FULL_PASS``-th pass reads all the rows. Those
    between read the rows that lay near the margin.
    """
    np.random.seed(seed)
    alphas, active = np.zeros(len(rows)), np.arange(len(rows))
    intercept, size, settled, passes = 0.0, 0, True, 0
    while passes < max_iter:
        full = settled or passes % _FULL_PASS == 0
        if not full:
            for at in range(size - 1, 0, -1):
                other = int(np.random.random() * (at + 1))
                active[at], active[other] = active[other], active[at]
        worst, kept = 0.0, 0
        for at in range(len(rows) if full else size):
            i = at if full else active[at]
            low, high, total = np.uint64(starts[rows[i]]), np.uint64(starts[rows[i] + 1]), np.float32(0)
            for j in range(low, high):
                total += weights[columns[j]] * values[j]
            slope, cost = signs[i] * (total + intercept) - 1, costs[rows[i]]
            stuck = alphas[i] == 0 and slope > 0 or alphas[i] == cost and slope < 0
            if not stuck:
                worst = max(worst, abs(slope))
                alpha = min(max(alphas[i] - slope / curvature[rows[i]], 0.0), cost)
                step, alphas[i] = np.float32((alpha - alphas[i]) * signs[i]), alpha
                for j in range(low, high):
                    weights[columns[j]] += step * values[j]
                intercept += float(step)
            if not stuck or abs(slope) < _NEAR:
                active[kept] = i
                kept += 1
        size, settled, passes = kept, worst < tol, passes + 1
        if full and settled:
            break
    return intercept, passes
