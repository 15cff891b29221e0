"""Quinlan's C4.5, release 8: gain ratio, multiway splits, fractional cases and error-based pruning."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import NamedTuple

import numpy as np
from sklearn.utils import check_scalar

from nerc.arrays import Array
from nerc.learners.estimators import c45_kernels as kernels
from nerc.learners.estimators.symbolic import ABOVE, AT_MOST, EQUALS, Condition, SymbolicClassifier

_MAX_DEPTH = 250  # well inside Python's limit on recursion
# C4.5 interpolates the normal deviate for a confidence factor from this table.
_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1.00)
_DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0.00)


class C45Classifier(SymbolicClassifier):
    """A C4.5 decision tree over symbolic and numeric features with missing values.

    Parameters
    ----------
    min_cases : float
        A test needs two branches with at least this weight.
    confidence : float
        The confidence factor of pruning, between 0 and 1. Smaller values prune more.
    prune, subtree_raising : bool
        Whether to prune, and whether pruning may put a node's heaviest branch in its place.
    numeric_features : "auto", "all" or sequence of int
        The columns to cut in two; the others hold symbols. "auto" picks those with fractional values.

    Attributes
    ----------
    tree_ : dict of ndarray
        The nodes, breadth first, without the branches that no training case took.
    n_nodes_, n_leaves_ : int
        The size of the tree as C4.5 counts it, with those branches.

    Examples
    --------
    >>> tree = C45Classifier().fit([[0], [0], [1], [1], [1]], ["no", "no", "yes", "yes", "yes"])
    >>> print(tree.rules(["outlook"], [["sunny", "overcast"]])[0])
    IF outlook = overcast THEN yes  (support 3, accuracy 100.0%)
    """

    def __init__(
        self,
        *,
        min_cases: float = 2,
        confidence: float = 0.25,
        prune: bool = True,
        subtree_raising: bool = True,
        numeric_features: str | Sequence[int] = "auto",
    ) -> None:
        self.min_cases = min_cases
        self.confidence = confidence
        self.prune = prune
        self.subtree_raising = subtree_raising
        self.numeric_features = numeric_features

    def _fit(self, codes: Array, y: Array, weights: Array) -> None:
        check_scalar(self.min_cases, "min_cases", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.confidence, "confidence", Real, min_val=0, max_val=1, include_boundaries="neither")
        builder = _Builder(self, codes, y, weights.sum())
        cases = np.arange(len(y), dtype=np.int32), weights
        counts = np.bincount(y, weights, len(self.classes_))
        root, _ = builder.grow(cases, counts.sum() - counts.max(), np.zeros(len(codes), np.bool_), 0)
        if self.prune and root is not None:
            root, _ = builder.prune(root, cases, builder.as_leaves(counts[None])[0])
        self.tree_ = _flatten(root, counts)
        tests = self.tree_["feature"][self.tree_["feature"] >= 0]
        self.n_nodes_ = 1 + int(np.where(self.numeric_, 2, builder.domains)[tests].sum())
        self.n_leaves_ = self.n_nodes_ - len(tests)

    def _probabilities(self, codes: Array) -> Array:
        names = ("feature", "cut", "children", "value", "counts")
        return kernels.classify(codes, *(self.tree_[name] for name in names))

    def premises(self) -> list[tuple[list[Condition], Array]]:
        """A rule per leaf, the best supported first."""
        tree = self.tree_
        paths: list[list[Condition]] = [[]]
        for node, (feature, cut) in enumerate(zip(tree["feature"].tolist(), tree["cut"].tolist())):
            for value in tree["value"][tree["children"][node] : tree["children"][node + 1]].tolist():
                test = (feature, EQUALS, value) if cut < 0 else (feature, ABOVE if value else AT_MOST, cut)
                # A second cut on the same side makes the first redundant.
                paths.append([*(c for c in paths[node] if c[:2] != test[:2]), test])
        order = np.argsort(-tree["counts"].sum(axis=1), kind="stable")
        return [(paths[node], tree["counts"][node]) for node in order if tree["feature"][node] < 0]


_Cases = tuple[Array, Array]  # rows and their weights


class _Split(NamedTuple):
    """Cases sent through a test; see ``partition``."""

    values: Array
    shares: Array
    counts: Array
    rows: Array
    weights: Array
    edges: Array

    def cases(self, branch: int) -> _Cases:
        return kernels.branch_cases(self.rows, self.weights, self.edges, self.shares, branch)


@dataclass
class _Test:
    """An inner node. Its branches are ``values`` with class weights ``counts``; most are leaves."""

    feature: int
    cut: int
    values: Array
    counts: Array
    subtrees: dict[int, "_Test"] = field(default_factory=dict)


class _Builder:
    """Grows and prunes a tree, in which None stands for a leaf."""

    def __init__(self, estimator: C45Classifier, codes: Array, y: Array, size: float) -> None:
        self.estimator, self.codes, self.y = estimator, codes, y.astype(np.int32)
        self.domains = np.array([len(values) for values in estimator.values_])
        self.table = np.zeros((max(self.domains.max(), 2) + 1, len(estimator.classes_) + 1))
        self.z = float(np.interp(estimator.confidence, _CONFIDENCES, _DEVIATES))
        # Features with very many values gain much by chance, and would lift the bar for the others.
        modest = estimator.numeric_ | (self.domains < 0.3 * size)
        self.averaged = modest if modest.any() else ~modest

    def split(self, feature: int, cut: int, cases: _Cases) -> _Split:
        return _Split(*kernels.partition(self.codes[feature], cut, self.y, *cases, self.table))

    def as_leaves(self, counts: Array) -> Array:
        return kernels.estimated_errors(counts, float(self.estimator.confidence), self.z)

    def choose(self, cases: _Cases, spent: Array) -> tuple[int, int] | None:
        """The feature and cut with the best gain ratio, among those with at least the average gain."""
        numeric = self.estimator.numeric_
        measures = kernels.measure(
            self.codes, self.y, *cases, numeric, float(self.estimator.min_cases), self.table, spent
        )
        feature = kernels.best_feature(measures, self.averaged)
        if feature < 0:
            return None
        if not numeric[feature]:
            return feature, -1
        values, (low, high) = self.estimator.values_[feature], map(int, measures[2:, feature])
        middle = float(values[low]) / 2 + float(values[high]) / 2
        return feature, low + int(np.searchsorted(values[low + 1 : high], middle, "right"))

    def grow(self, cases: _Cases, errors: float, spent: Array, depth: int) -> tuple[_Test | None, float]:
        """The subtree for cases that have these errors as a leaf, and its training errors."""
        choice = self.choose(cases, spent) if depth < _MAX_DEPTH else None
        if choice is None:
            return None, errors
        split = self.split(*choice, cases)
        test = _Test(*choice, split.values, split.counts)
        wrong, splittable = kernels.leaf_errors(split.counts, 2.0 * self.estimator.min_cases)
        for branch in splittable.tolist():
            subtree, wrong[branch] = self.grow(split.cases(branch), wrong[branch], spent.copy(), depth + 1)
            if subtree is not None:
                test.subtrees[int(split.values[branch])] = subtree
        remaining = sum(wrong.tolist())
        return (test, remaining) if remaining < errors - kernels.EPSILON else (None, errors)

    def estimate(self, test: _Test, cases: _Cases) -> float:
        """The estimated errors of a subtree if it were given these cases, its leaves relabelled."""
        split = self.split(test.feature, test.cut, cases)
        errors = self.as_leaves(split.counts)
        for branch, value in enumerate(split.values.tolist()):
            if value in test.subtrees:
                errors[branch] = self.estimate(test.subtrees[value], split.cases(branch))
        return errors.sum()

    def prune(self, test: _Test, cases: _Cases, as_leaf: float) -> tuple[_Test | None, float]:
        """The best of a leaf, the heaviest branch and the pruned subtree, with its estimated errors."""
        while True:
            split = self.split(test.feature, test.cut, cases)
            test.values, test.counts = split.values, split.counts
            errors = self.as_leaves(split.counts)
            for branch, value in enumerate(split.values.tolist()):
                if value in test.subtrees:
                    kept, errors[branch] = self.prune(
                        test.subtrees.pop(value), split.cases(branch), errors[branch]
                    )
                    if kept is not None:
                        test.subtrees[value] = kept
            as_tree = errors.sum()
            raised = None
            if test.subtrees and self.estimator.subtree_raising:
                last_heaviest = np.flatnonzero(split.shares >= split.shares.max() - 1e-12)[-1]
                raised = test.subtrees.get(split.values[last_heaviest])
            as_branch = np.inf if raised is None else self.estimate(raised, cases)
            if as_leaf <= min(as_tree, as_branch) + 0.1:
                return None, as_leaf
            if raised is None or as_branch > as_tree + 0.1:
                return test, as_tree
            test = raised


def _flatten(root: _Test | None, root_counts: Array) -> dict[str, Array]:
    nodes, values, counts, children = [root], [0], [root_counts[None]], [1]
    for test in nodes:  # grows as it is read
        if test is not None:
            values += test.values.tolist()
            counts.append(test.counts)
            nodes.extend(map(test.subtrees.get, test.values.tolist()))
        children.append(len(nodes))
    return {
        "feature": np.array([-1 if test is None else test.feature for test in nodes], np.int32),
        "cut": np.array([-1 if test is None else test.cut for test in nodes], np.int32),
        "children": np.array(children, np.int32),
        "value": np.array(values, np.int32),
        "counts": np.concatenate(counts),
    }
