import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.utils.estimator_checks import check_estimator

from nerc import storage
from nerc.learners.estimators.aleco import AlecoClassifier, aleco_step, cost_and_gradient
from nerc.learners.estimators.c45 import C45Classifier
from nerc.learners.estimators.cn2 import CN2Classifier

ESTIMATORS = [C45Classifier(), CN2Classifier(), AlecoClassifier(max_epochs=40, random_state=0)]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)
def test_scikit_learn_checks(estimator):
    check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda e: type(e).__name__)
def test_a_stored_estimator_predicts_the_same(estimator, tmp_path):
    X = np.random.default_rng(0).integers(-1, 4, (200, 3))
    fitted = estimator.fit(X, np.where(X[:, 0] > X[:, 1], "high", "low"))
    storage.save(fitted, tmp_path)
    assert np.array_equal(storage.load(tmp_path).predict_proba(X), fitted.predict_proba(X))


def test_cn2_finds_a_planted_conjunction():
    X = np.random.default_rng(0).integers(0, 3, (600, 4))
    model = CN2Classifier().fit(X, (X[:, 1] == 2) & (X[:, 3] == 0))
    fresh = np.random.default_rng(1).integers(0, 3, (300, 4))
    assert np.array_equal(model.predict(fresh), (fresh[:, 1] == 2) & (fresh[:, 3] == 0))
    rules = model.rules(list("abcd"), [list("xyz")] * 4)
    assert sum(rule.support for rule in rules) == 600
    assert str(rules[-1]).startswith("OTHERWISE")


def test_the_aleco_step_has_the_worked_value():
    assert aleco_step(np.array([3.0, 4.0]), np.array([1.0, 0.0]), 0.5, 0.8) == pytest.approx([0, -0.5])


@pytest.mark.parametrize("seed", range(5))
def test_the_aleco_step_meets_both_constraints_and_the_lagrange_solution(seed):
    J, F = np.random.default_rng(seed).normal(size=(2, 30))
    step, descent = aleco_step(J, F, 0.5, 0.85), -0.85 * 0.5 * np.linalg.norm(J)
    assert (np.linalg.norm(step), J @ step) == pytest.approx((0.5, descent))
    second = np.sqrt((J @ J * (F @ F) - (J @ F) ** 2) / (J @ J * 0.25 - descent**2)) / 2
    first = (J @ F - 2 * second * descent) / (J @ J)
    assert step == pytest.approx((F - first * J) / (2 * second))


@pytest.mark.parametrize("previous", [[0.0, 0.0], [6.0, 8.0]])
def test_with_nothing_across_the_gradient_the_step_goes_straight_down(previous):
    assert aleco_step(np.array([3.0, 4.0]), np.array(previous), 0.5, 0.8) == pytest.approx([-0.3, -0.4])


def test_the_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(7, 4)), np.eye(2)[rng.integers(0, 2, 7)], 3
    weights = rng.normal(size=5 * 3 + 4 * 2)
    expected = approx_fprime(weights, lambda w: cost_and_gradient(w, *data)[0])
    assert cost_and_gradient(weights, *data)[1] == pytest.approx(expected, abs=1e-6)


def test_the_network_learns_exclusive_or():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert AlecoClassifier(hidden_units=4, random_state=0).fit(X, y).predict(X).tolist() == y
