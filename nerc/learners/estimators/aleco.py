"""A network with one hidden layer, trained by ALECO-2 (Perantonis and Karras)."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nerc.arrays import Array


def aleco_step(gradient: Array, previous: Array, length: float, xi: float) -> Array:
    """The step of this length that best follows the previous one, and gains ``xi`` of the steepest descent.

    This is the solution of the constrained problem, as a part down the gradient and a part across it.

    >>> aleco_step(np.array([3.0, 4.0]), np.array([1.0, 0.0]), 0.5, 0.8).round(6) + 0
    array([ 0. , -0.5])
    """
    uphill = gradient / np.linalg.norm(gradient)
    across = previous - (previous @ uphill) * uphill
    if across @ across <= 1e-12 * (previous @ previous):
        return -length * uphill
    return length * (np.sqrt(1 - xi**2) * across / np.linalg.norm(across) - xi * uphill)


def _layers(weights: Array, inputs: int, hidden: int) -> tuple[Array, Array]:
    """Views of the flat weights as two matrices, whose last rows are the biases."""
    first, second = np.split(weights, [(inputs + 1) * hidden])
    return first.reshape(inputs + 1, hidden), second.reshape(hidden + 1, -1)


def _forward(X: Any, first: Array, second: Array) -> tuple[Array, Array]:
    activations = expit(X @ first[:-1] + first[-1])
    return activations, expit(activations @ second[:-1] + second[-1])


def cost_and_gradient(weights: Array, X: Any, targets: Array, hidden: int) -> tuple[float, Array]:
    """Half the squared error per case of a sigmoid network, and its gradient over the flat weights."""
    first, second = _layers(weights, X.shape[1], hidden)
    activations, outputs = _forward(X, first, second)
    error = outputs - targets
    outer = error * outputs * (1 - outputs)
    inner = outer @ second[:-1].T * activations * (1 - activations)
    gradient = [X.T @ inner, inner.sum(axis=0), activations.T @ outer, outer.sum(axis=0)]
    return float(np.vdot(error, error)) / 2 / len(targets), np.concatenate(gradient, axis=None) / len(targets)


class AlecoClassifier(ClassifierMixin, BaseEstimator):
    """Sigmoid units, an output per class and squared error, with one full-batch ALECO-2 step an epoch.

    Parameters
    ----------
    hidden_units : int
    step : float
        The length of every step in weight space, δP.
    xi : float
        Between 0 and 1: how closely a step follows the gradient rather than the previous step.
    max_epochs : int
    patience : int
        Stop after this many epochs without lowering the cost by ``tol`` of itself.
    tol : float
    random_state : int, RandomState or None
        For the initial weights, uniform in ±0.5.

    Attributes
    ----------
    layers_ : tuple of two ndarrays
        The weights with the lowest cost seen: steps never shrink, so the last may be worse.
    loss_curve_ : list of float
    n_iter_ : int
    """

    def __init__(
        self,
        *,
        hidden_units: int = 10,
        step: float = 0.5,
        xi: float = 0.85,
        max_epochs: int = 500,
        patience: int = 50,
        tol: float = 1e-3,
        random_state: Any = None,
    ) -> None:
        self.hidden_units = hidden_units
        self.step = step
        self.xi = xi
        self.max_epochs = max_epochs
        self.patience = patience
        self.tol = tol
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from dense or sparse ``X`` of shape (cases, features)."""
        for name in ("hidden_units", "max_epochs", "patience"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.step, "step", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.xi, "xi", Real, min_val=0, max_val=1, include_boundaries="neither")
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        targets = np.eye(len(self.classes_))[y]
        inputs, hidden = X.shape[1], self.hidden_units
        size = (inputs + 1) * hidden + (hidden + 1) * len(self.classes_)
        weights = check_random_state(self.random_state).uniform(-0.5, 0.5, size)
        step, best, lowest, improved = np.zeros(size), weights, np.inf, 0
        self.loss_curve_ = []
        for epoch in range(self.max_epochs):
            cost, gradient = cost_and_gradient(weights, X, targets, hidden)
            self.loss_curve_.append(cost)
            if cost < lowest:
                best, lowest = weights, cost
            if cost < self.loss_curve_[improved] * (1 - self.tol):
                improved = epoch
            if epoch - improved >= self.patience or gradient @ gradient < 1e-24:
                break
            step = aleco_step(gradient, step, self.step, self.xi)
            weights = weights + step
        self.layers_ = tuple(layer.copy() for layer in _layers(best, inputs, hidden))
        self.n_iter_ = len(self.loss_curve_)
        return self

    def predict_proba(self, X: Any) -> Array:
        """The outputs, scaled to add up to 1."""
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        outputs = _forward(X, *self.layers_)[1] + 1e-300
        return outputs / outputs.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
