"""Precision, recall and F1 of predicted spans. Scorers return counts that add up; ratios come last."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from nerc.evaluation.matching import BOUNDARY, KINDS, hits, label_codes, labels_of, match

NO_ENTITY = "(none)"


class _Ratios:
    """Precision and recall from the credit earned; a zero denominator gives 0, as in conlleval."""

    def _totals(self) -> tuple[float, int, int]:
        """The credit, the number predicted and the number in the gold data."""
        raise NotImplementedError

    @property
    def precision(self) -> float:
        credit, predicted, _ = self._totals()
        return credit / predicted if predicted else 0.0

    @property
    def recall(self) -> float:
        credit, _, gold = self._totals()
        return credit / gold if gold else 0.0

    @property
    def f1(self) -> float:
        credit, predicted, gold = self._totals()
        return 2 * credit / (predicted + gold) if credit else 0.0

    def ratios(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1}


@dataclass(frozen=True)
class Counts(_Ratios):
    """Predictions that are right, predictions that are wrong, and gold spans that were not found.

    >>> (Counts(3, 1, 0) + Counts(0, 0, 1)).f1
    0.75
    """

    tp: int = 0
    fp: int = 0
    fn: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.tp + other.tp, self.fp + other.fp, self.fn + other.fn)

    def _totals(self) -> tuple[float, int, int]:
        return self.tp, self.tp + self.fp, self.support

    @property
    def support(self) -> int:
        """The number of gold spans."""
        return self.tp + self.fn

    def to_dict(self) -> dict[str, float]:
        return {**self.ratios(), **asdict(self)}


@dataclass(frozen=True)
class Scores:
    """Strict counts for each entity type. ``sum(parts, Scores())`` pools folds."""

    by_type: dict[str, Counts] = field(default_factory=dict)

    def __add__(self, other: "Scores") -> "Scores":
        labels = sorted(self.by_type | other.by_type)
        return Scores({k: self.by_type.get(k, Counts()) + other.by_type.get(k, Counts()) for k in labels})

    @property
    def total(self) -> Counts:
        """The counts of all types together, whose ratios are micro-averages."""
        return sum(self.by_type.values(), Counts())

    def to_dict(self) -> dict[str, Any]:
        """The total's ratios and counts, and those of each type under ``by_type``, as JSON values."""
        return {**self.total.to_dict(), "by_type": {k: v.to_dict() for k, v in self.by_type.items()}}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Scores":
        return cls({k: Counts(v["tp"], v["fp"], v["fn"]) for k, v in values["by_type"].items()})


@dataclass(frozen=True)
class Tally(_Ratios):
    """MUC's five outcomes. A partial match earns half the credit."""

    correct: int
    incorrect: int
    partial: int
    missing: int
    spurious: int

    def _totals(self) -> tuple[float, int, int]:
        paired = self.correct + self.incorrect + self.partial
        return self.correct + self.partial / 2, paired + self.spurious, paired + self.missing

    def to_dict(self) -> dict[str, float]:
        return {**self.ratios(), **asdict(self)}


def score(gold: pa.Table, predicted: pa.Table) -> Scores:
    """Strict scores, as conlleval's: a prediction is right if its document, offsets and type all match."""
    labels = labels_of(gold, predicted)
    found, right = hits(gold, predicted)
    gold_types, predicted_types = label_codes(gold, labels), label_codes(predicted, labels)
    columns = (
        np.bincount(types, minlength=len(labels)).tolist()
        for types in (gold_types[found], predicted_types[~right], gold_types[~found])
    )
    return Scores({label: Counts(*counts) for label, *counts in zip(labels, *columns)})


def lenient_scores(gold: pa.Table, predicted: pa.Table) -> dict[str, Tally]:
    """The ``exact``, ``partial`` and ``type`` schemes of SemEval-2013, and a MUC-style score (``muc``).

    MUC gives each entity two slots, its type and its extent, so its tally is that of ``type`` plus ``exact``.
    """
    same, retyped, moved, both, missed, spurious = np.bincount(
        match(gold, predicted)[2], minlength=len(KINDS)
    ).tolist()
    return {
        "exact": Tally(same + retyped, moved + both, 0, missed, spurious),
        "partial": Tally(same + retyped, 0, moved + both, missed, spurious),
        "type": Tally(same + moved, retyped + both, 0, missed, spurious),
        "muc": Tally(2 * same + retyped + moved, retyped + moved + 2 * both, 0, 2 * missed, 2 * spurious),
    }


def confusion(gold: pa.Table, predicted: pa.Table) -> tuple[list[str], np.ndarray]:
    """How often each gold type (a row) was given each type (a column), over spans of equal extent.

    The last name is ``NO_ENTITY``. A span whose extent has no equal counts against it, so the diagonal holds
    the true positives, rows add up to the gold spans and columns to the predictions.
    """
    labels = labels_of(gold, predicted)
    gold_rows, predicted_rows, kinds = match(gold, predicted)
    none = len(labels)
    rows = np.append(label_codes(gold, labels), none)[gold_rows]
    columns = np.append(label_codes(predicted, labels), none)[predicted_rows]
    apart = (kinds >= BOUNDARY) & (gold_rows >= 0) & (predicted_rows >= 0)
    matrix = np.zeros((none + 1, none + 1), np.int64)
    np.add.at(matrix, (rows, np.where(apart, none, columns)), 1)
    np.add.at(matrix[none], columns[apart], 1)
    return [*labels, NO_ENTITY], matrix
