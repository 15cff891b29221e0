import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from nerc.learners.estimators.pairwise import PairwiseSVM


def test_scikit_learn_checks():
    check_estimator(PairwiseSVM(random_state=0), on_skip=None)


def test_each_duel_has_liblinears_weights_on_noisy_data_with_repeated_cases():
    rng = np.random.default_rng(0)
    X = (rng.random((600, 8)) < 0.3).astype(float)
    y = (X @ rng.normal(size=(8, 3)) + rng.normal(size=(600, 3)) / 2).argmax(axis=1)
    ours = PairwiseSVM(C=0.5, tol=1e-4, max_iter=20_000, random_state=0).fit(sparse.csr_matrix(X), y)
    for duel, (first, second) in enumerate([(0, 1), (0, 2), (1, 2)]):
        rows = np.isin(y, [first, second])
        theirs = LinearSVC(C=0.5, loss="hinge", tol=1e-6, max_iter=10**6).fit(X[rows], y[rows] == first)
        assert ours.coef_.toarray()[:, duel] == pytest.approx(theirs.coef_[0], abs=0.01)
        assert ours.intercept_[duel] == pytest.approx(theirs.intercept_[0], abs=0.01)
