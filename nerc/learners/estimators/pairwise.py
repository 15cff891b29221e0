"""A linear SVM for each pair of classes, as Weka's SMO has it."""

from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import LinearSVC
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nerc.arrays import Array

_CHUNK = 1 << 22  # decision values held at once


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
    max_iter : int
        The most passes of dual coordinate descent per pair.
    """

    def __init__(self, *, C: float = 1.0, max_iter: int = 100, random_state: int | None = None):
        self.C = C
        self.max_iter = max_iter
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A pairwise classifier needs two classes or more, and got 1 class.")
        svm = LinearSVC(
            C=self.C, loss="hinge", tol=0.1, max_iter=self.max_iter, random_state=self.random_state
        )
        weights, intercepts, self.n_iter_ = [], [], 0
        for first, second in combinations(range(len(self.classes_)), 2):
            rows = np.flatnonzero((codes == first) | (codes == second))
            svm.fit(X[rows], codes[rows] == first)
            weights.append(sparse.csr_matrix(svm.coef_.astype(np.float32)))
            intercepts.append(svm.intercept_[0])
            self.n_iter_ = max(self.n_iter_, svm.n_iter_)
        self.coef_, self.intercept_ = sparse.vstack(weights).T.tocsr(), np.array(intercepts)
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        X = sparse.csr_matrix(validate_data(self, X, accept_sparse="csr", reset=False))
        first, second = np.triu_indices(len(self.classes_), 1)
        worst, step = np.empty((X.shape[0], len(self.classes_))), max(_CHUNK // len(first), 1)
        for start in range(0, X.shape[0], step):
            duels = (X[start : start + step] @ self.coef_).toarray() + self.intercept_
            for code in range(len(self.classes_)):
                own = np.hstack([duels[:, first == code], -duels[:, second == code]])
                worst[start : start + step, code] = own.min(axis=1)
        chances = expit(2 * worst).clip(1e-300)
        return chances / chances.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
