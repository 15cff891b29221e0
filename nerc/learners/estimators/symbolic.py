"""What C4.5 and CN2 share: symbolic input with missing values, and output as rules that a person can read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from nerc.arrays import Array
from nerc.kernels import kernel

MISSING = -1
EQUALS, AT_MOST, ABOVE = range(3)
Condition = tuple[int, int, int]  # a feature, one of the three tests, and a code
Names = Sequence[str] | None
ValueNames = Sequence[Names] | None


@dataclass(frozen=True)
class Rule:
    """``support`` is the training weight that the conditions cover, ``accuracy`` its share of ``label``."""

    conditions: tuple[str, ...]
    label: str
    support: float
    accuracy: float

    def __str__(self) -> str:
        premise = f"IF {' AND '.join(self.conditions)} THEN" if self.conditions else "OTHERWISE"
        return (
            f"{premise} {self.label}  (support {round(self.support, 1):.10g}, accuracy {self.accuracy:.1%})"
        )


class SymbolicClassifier(ClassifierMixin, BaseEstimator):
    """A classifier over a table of codes: each feature's training values, sorted and numbered from 0."""

    numeric_features: str | Sequence[int]

    def _fit(self, codes: Array, y: Array, weights: Array) -> None:
        raise NotImplementedError

    def _probabilities(self, codes: Array) -> Array:
        raise NotImplementedError

    def premises(self) -> list[tuple[list[Condition], Array]]:
        """Each rule's conditions and the weight of each class that it covers, in reading order."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from ``X`` of shape (cases, features). NaN is missing, and so is a negative symbol."""
        X, y = validate_data(self, X, y, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        weights = np.ones(len(y))
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, ensure_non_negative=True)
            if weights.shape != y.shape or not weights.any():
                raise ValueError(f"sample_weight must hold {len(y)} weights, which are not all zero.")
        self.classes_, y = np.unique(y, return_inverse=True)
        if not weights.all():
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
        X = np.asfortranarray(X)
        distinct = [values[values == values] for values in map(_distinct, X.T)]
        self.numeric_ = np.zeros(X.shape[1], np.bool_)
        if not isinstance(self.numeric_features, str):
            self.numeric_[list(self.numeric_features)] = True
        elif self.numeric_features in ("auto", "all"):
            self.numeric_[:] = [self.numeric_features == "all" or (values % 1).any() for values in distinct]
        else:
            raise ValueError(f"numeric_features is 'auto', 'all' or a list, not {self.numeric_features!r}.")
        self.values_ = [v if numeric else v[v >= 0] for v, numeric in zip(distinct, self.numeric_)]
        self._fit(self._encode(X, range(X.shape[1])), y, np.array(weights))
        self.tested_ = sorted({feature for conditions, _ in self.premises() for feature, _, _ in conditions})
        return self

    def _encode(self, X: Array, features: Iterable[int]) -> Array:
        """Codes of shape (features, cases), for these features. A symbol unknown to training is missing."""
        codes = np.zeros(X.shape[::-1], np.int32)
        for j in features:
            _look_up(
                X[:, j].astype(np.float64), self.values_[j].astype(np.float64), self.numeric_[j], codes[j]
            )
        return codes

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        return self._probabilities(self._encode(X, self.tested_))

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def rules(
        self, feature_names: Names = None, value_names: ValueNames = None, class_names: Names = None
    ) -> list[Rule]:
        """The model as rules.

        Parameters
        ----------
        feature_names : sequence of str, optional
        value_names : sequence of sequences of str, optional
            ``value_names[j][v]`` names the symbol ``v`` of feature ``j``.
        class_names : sequence of str, optional
            In the order of ``classes_``.
        """
        check_is_fitted(self)

        def describe(feature: int, test: int, code: int) -> str:
            name = f"x{feature}" if feature_names is None else feature_names[feature]
            value = self.values_[feature][code]
            names = None if value_names is None or test != EQUALS else value_names[feature]
            return (
                f"{name} {('=', '<=', '>')[test]} {f'{value:.10g}' if names is None else names[int(value)]}"
            )

        labels = self.classes_ if class_names is None else class_names
        return [
            Rule(
                tuple(describe(*condition) for condition in conditions),
                str(labels[int(counts.argmax())]),
                float(counts.sum()),
                float(counts.max() / counts.sum()),
            )
            for conditions, counts in self.premises()
        ]

    def readable(
        self, feature_names: Names = None, value_names: ValueNames = None, class_names: Names = None
    ) -> str:
        """``rules`` as text, one to a line."""
        return "".join(f"{rule}\n" for rule in self.rules(feature_names, value_names, class_names))


def _distinct(column: Array) -> Array:
    """``np.unique`` hashes integers, which takes several times as long as sorting them."""
    ordered = np.sort(column)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])]


@kernel()
def _look_up(column: Array, values: Array, numeric: bool, codes: Array) -> None:
    """Write each cell's place among the sorted values. Cells repeat, so recent answers are kept."""
    cells, answers = np.full(1024, np.nan), np.zeros(1024, np.int32)
    for i, (cell, bits) in enumerate(zip(column, column.view(np.uint64))):
        slot = bits * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(54)
        if cells[slot] != cell:
            place = np.searchsorted(values, cell)
            known = cell == cell if numeric else place < len(values) and values[place] == cell
            cells[slot], answers[slot] = cell, place if known else MISSING
        codes[i] = answers[slot]
