"""Clark and Niblett's CN2: an ordered list of rules, each found by beam search among the cases left."""

from collections.abc import Sequence
from numbers import Integral, Real

import numpy as np
from scipy.special import chdtri, xlogy
from sklearn.utils import check_scalar

from nerc.arrays import Array
from nerc.learners.estimators.symbolic import ABOVE, AT_MOST, EQUALS, MISSING, Condition, SymbolicClassifier


class CN2Classifier(SymbolicClassifier):
    """An ordered rule list: the first rule whose conditions hold decides. A missing value meets no condition.

    Rules are ranked by their Laplace accuracy, as in Clark and Boswell's revision of the algorithm.

    Parameters
    ----------
    beam_width : int
        How many rules of each length are specialised further.
    max_conditions : int
    min_cases : float
        The least weight that a rule must cover.
    significance : float
        The level of the likelihood-ratio test that a rule's classes differ from those of the training set.
    numeric_features : "auto", "all" or sequence of int
        As for ``C45Classifier``.

    Attributes
    ----------
    conditions_ : ndarray of shape (conditions, 4)
        Each condition's rule, feature, test and code.
    counts_ : ndarray of shape (rules, classes)
        The weights that each rule covered. The last rule has no conditions.
    """

    def __init__(
        self,
        *,
        beam_width: int = 5,
        max_conditions: int = 4,
        min_cases: float = 2,
        significance: float = 0.99,
        numeric_features: str | Sequence[int] = "auto",
    ) -> None:
        self.beam_width = beam_width
        self.max_conditions = max_conditions
        self.min_cases = min_cases
        self.significance = significance
        self.numeric_features = numeric_features

    def _fit(self, codes: Array, y: Array, weights: Array) -> None:
        check_scalar(self.beam_width, "beam_width", Integral, min_val=1)
        check_scalar(self.max_conditions, "max_conditions", Integral, min_val=1)
        check_scalar(self.min_cases, "min_cases", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.significance, "significance", Real, min_val=0, max_val=1)
        search = _Search(self, codes, y, weights)
        left = np.arange(len(y))
        table = search.count(left)
        conditions, counts = list[tuple[int, int, int, int]](), list[Array]()
        while len(np.unique(y[left])) > 1 and (rule := search.best_rule(left, table)):
            covered = _covered(codes, rule, left)
            conditions += [(len(counts), *condition) for condition in rule]
            counts.append(search.classes(covered))
            table -= search.count(covered)
            left = np.setdiff1d(left, covered, assume_unique=True)
        self.conditions_ = np.array(conditions, np.int32).reshape(-1, 4)
        self.counts_ = np.array([*counts, search.classes(left if len(left) else np.arange(len(y)))])

    def premises(self) -> list[tuple[list[Condition], Array]]:
        rules: list[tuple[list[Condition], Array]] = [([], counts) for counts in self.counts_]
        for rule, feature, test, code in self.conditions_.tolist():
            rules[rule][0].append((feature, test, code))
        return rules

    def _probabilities(self, codes: Array) -> Array:
        result = np.zeros((codes.shape[1], len(self.classes_)))
        left = np.arange(len(result))
        for conditions, counts in self.premises():
            covered = _covered(codes, conditions, left)
            result[covered] = (counts + 1) / (counts + 1).sum()
            left = np.setdiff1d(left, covered, assume_unique=True)
        return result


def _covered(codes: Array, conditions: Sequence[Condition], rows: Array) -> Array:
    for feature, test, code in conditions:
        column = codes[feature, rows]
        holds = column == code if test == EQUALS else column > code if test == ABOVE else column <= code
        rows = rows[holds & (column != MISSING)]
    return rows


class _Search:
    """Scores every specialisation of a rule at once, from a table of class weights by feature and code."""

    def __init__(self, estimator: CN2Classifier, codes: Array, y: Array, weights: Array) -> None:
        self.estimator, self.codes, self.y, self.weights = estimator, codes, y, weights
        self.n_classes = len(estimator.classes_)
        # Each feature has a row for its missing values, then a row per code.
        self.firsts = np.cumsum([0, *(len(values) + 1 for values in estimator.values_)])
        self.cells = np.ascontiguousarray((codes.T + self.firsts[:-1] + 1) * self.n_classes + y[:, None])
        self.prior = self.classes(np.arange(len(y))) / weights.sum()
        self.critical = chdtri(max(np.count_nonzero(self.prior) - 1, 1), 1 - estimator.significance)
        self.conditions = [
            (j, test, code)
            for j, values in enumerate(estimator.values_)
            for test in ((AT_MOST, ABOVE) if estimator.numeric_[j] else (EQUALS,))
            for code in range(len(values))
        ]
        # A condition covers a range of the table's rows.
        feature, tests, code = np.array(self.conditions, np.int64).reshape(-1, 3).T
        row = self.firsts[feature] + 1 + code
        self.starts = np.choose(tests, [row, self.firsts[feature] + 1, row + 1])
        self.stops = np.where(tests == ABOVE, self.firsts[feature + 1], row + 1)

    def classes(self, rows: Array) -> Array:
        return np.bincount(self.y[rows], self.weights[rows], self.n_classes)

    def count(self, rows: Array) -> Array:
        weights = np.repeat(self.weights[rows], self.cells.shape[1])
        table = np.bincount(self.cells[rows].ravel(), weights, self.firsts[-1] * self.n_classes)
        return table.reshape(-1, self.n_classes)

    def best_rule(self, rows: Array, table: Array) -> list[Condition]:
        """The significant rule that is most accurate, if it beats taking the majority of the cases left."""
        best: list[Condition] = []
        best_quality = float(_laplace(self.classes(rows)))
        beam = [(list[Condition](), rows)]
        for _ in range(self.estimator.max_conditions):
            found = {}
            for rule, covered in beam:
                for quality, condition in self.specialise(covered, self.count(covered) if rule else table):
                    found[frozenset([*rule, condition])] = (quality, [*rule, condition], covered)
            ranked = sorted(found.values(), key=lambda entry: -entry[0])[: self.estimator.beam_width]
            if ranked and ranked[0][0] > best_quality + 1e-12:
                best_quality, best, _ = ranked[0]
            beam = [(rule, _covered(self.codes, rule[-1:], covered)) for _, rule, covered in ranked]
        return best

    def specialise(self, rows: Array, table: Array) -> list[tuple[float, Condition]]:
        """The best conditions that narrow these cases to a significant set, each with its quality."""
        running = np.concatenate([np.zeros((1, self.n_classes)), table.cumsum(axis=0)])
        counts = running[self.stops] - running[self.starts]
        sizes = counts.sum(axis=1)
        narrower = np.flatnonzero(
            (sizes >= self.estimator.min_cases - 1e-6) & (sizes < self.weights[rows].sum() - 1e-6)
        )
        counts = np.maximum(counts[narrower], 0)
        expected = np.maximum(sizes[narrower, None] * self.prior, 1e-12)
        significant = 2 * xlogy(counts, counts / expected).sum(axis=1) >= self.critical
        quality = _laplace(counts[significant])
        top = np.argsort(-quality, kind="stable")[: self.estimator.beam_width]
        return [(quality[i], self.conditions[c]) for i, c in zip(top, narrower[significant][top])]


def _laplace(counts: Array) -> Array:
    return (counts.max(axis=-1) + 1) / (counts.sum(axis=-1) + counts.shape[-1])
