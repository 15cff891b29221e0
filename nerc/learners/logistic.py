"""Correcting probabilities by a small logistic regression."""

import numpy as np

from nerc.arrays import Array


def logit(probabilities: Array) -> Array:
    clipped = np.clip(probabilities, 1e-4, 1 - 1e-4)
    return np.log(clipped / (1 - clipped))


def sigmoid(logits: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def fit_correction(
    evidence: Array, right: Array, stiffness: float = 2.0, prior: Array | None = None
) -> Array:
    """Weights under which ``sigmoid(evidence @ weights)`` is the chance of being right.

    The first column holds the uncorrected log odds. The weights are drawn towards ``prior``, which by
    default leaves those as they are, so that a handful of examples does no harm. scikit-learn's regression
    can only draw them towards 0.
    """
    prior = np.eye(evidence.shape[1])[0] if prior is None else prior

    def loss(weights: Array) -> float:
        logits = evidence @ weights
        return np.sum(np.logaddexp(0, logits) - right * logits) + stiffness / 2 * np.sum(
            (weights - prior) ** 2
        )

    weights = prior
    for _ in range(30):
        chances = sigmoid(evidence @ weights)
        gradient = evidence.T @ (chances - right) + stiffness * (weights - prior)
        curvature = (evidence.T * (chances * (1 - chances))) @ evidence + stiffness * np.eye(len(prior))
        step = np.linalg.solve(curvature, gradient)
        if np.abs(step).max() < 1e-4:
            break
        while loss(weights - step) > loss(weights):
            step /= 2
        weights = weights - step
    return weights
