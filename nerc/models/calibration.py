"""Making a predictor's scores the probability that span and type are both right."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_arrow, to_numpy
from nerc.evaluation.matching import hits
from nerc.learners.logistic import fit_correction, logit, sigmoid
from nerc.storage import storable

_KNOTS = np.array([0.0, 2.0, 4.0])  # log odds at which the curve may bend
_GRID = np.linspace(-10, 10, 81)
# New text is less like a corpus than the corpus's own held-out part is, so log odds are shrunk by CAUTION.
# A model that has trained on since it was calibrated has also grown surer. Both were set on development data.
CAUTION, TRAINED_ON = 0.8, 0.9


@storable
@dataclass(frozen=True, eq=False)
class Calibration:
    """A rising curve from a score's log odds to the log odds of being right, given at ``_GRID``."""

    curve: Array

    @classmethod
    def fit(cls, gold: pa.Table, predicted: pa.Table) -> "Calibration":
        """Learn from predictions for documents that the predictor did not train on."""
        weights = fit_correction(
            _bends(logit(to_numpy(predicted["score"]))), hits(gold, predicted)[1], stiffness=1.0
        )
        return cls(CAUTION * np.maximum.accumulate(_bends(_GRID) @ weights))

    @classmethod
    def after_rehearsal(cls) -> "Calibration":
        """For a predictor that calibrated its own scores on a held-out slice, part of the way through."""
        return cls(CAUTION * TRAINED_ON * _GRID)

    def __call__(self, spans: pa.Table) -> pa.Table:
        scores = sigmoid(np.interp(logit(to_numpy(spans["score"])), _GRID, self.curve))
        return spans.set_column(spans.column_names.index("score"), "score", to_arrow(scores))


def _bends(odds: Array) -> Array:
    return np.column_stack([odds, np.ones(len(odds)), np.maximum(odds[:, None] - _KNOTS, 0)])
