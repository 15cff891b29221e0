"""Each paper's own measure. Neither can be compared with the strict F1 of conlleval."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nerc.arrays import Array
from nerc.evaluation.matching import label_codes, labels_of, overlapping
from nerc.evaluation.scores import Counts


def on_candidates(gold: Array, predicted: Array) -> Counts:
    """Petasis et al.: one class over the candidate phrases. An entity that is no candidate does not count."""
    return Counts(*(int(np.sum(cell)) for cell in (gold & predicted, ~gold & predicted, gold & ~predicted)))


@dataclass(frozen=True)
class Bins:
    """Solorio's measure, as we read it: the paper defines none, but its figures fit these three bins.

    Each gold entity is correct (a prediction of its type overlaps it), wrong (only other types do) or
    missed. A prediction that overlaps no gold entity costs nothing.
    """

    correct: int = 0
    wrong: int = 0
    missed: int = 0

    @classmethod
    def of(cls, gold: pa.Table, predicted: pa.Table) -> "Bins":
        labels = labels_of(gold, predicted)
        rows, others = overlapping(gold, predicted)
        agree = label_codes(gold, labels)[rows] == label_codes(predicted, labels)[others]
        correct, touched = len(np.unique(rows[agree])), len(np.unique(rows))
        return cls(correct, touched - correct, len(gold) - touched)

    def ratios(self) -> dict[str, float]:
        counts = Counts(self.correct, self.wrong, self.missed)
        accuracy = self.correct / max(self.correct + self.wrong + self.missed, 1)
        return {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1, "accuracy": accuracy}
