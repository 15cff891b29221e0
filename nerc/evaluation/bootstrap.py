"""Whether one tagger's lead over another could be luck in the choice of text."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_numpy
from nerc.evaluation.matching import hits


@dataclass(frozen=True)
class Difference:
    """The first tagger's F1 minus the second's, with F1 from 0 to 1.

    Attributes
    ----------
    low, high : float
        The percentile confidence interval of ``gain``.
    p_value : float
        One-sided: the share of resamples in which the first tagger is no better.
    units : int
        The number of independent pieces of text that held any span.
    """

    gain: float
    low: float
    high: float
    p_value: float
    units: int

    @property
    def significant(self) -> bool:
        """Whether the interval excludes zero. Resampling a handful of units proves nothing."""
        return self.units >= 6 and (self.low > 0 or self.high < 0)


def paired_bootstrap(
    gold: pa.Table,
    first: pa.Table,
    second: pa.Table,
    units: Array,
    *,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> Difference:
    """Compare two taggers' spans by drawing the same units, with replacement, for both.

    ``units`` numbers each document's unit, as ``folds.units`` does. Errors come in clusters, so resampling
    single entities or sentences would give too narrow an interval. With an empty ``second``, the result is
    the interval of the first tagger's own F1.
    """
    size = int(units.max(initial=0)) + 1

    def per_unit(spans: pa.Table, weights: Array | None = None) -> Array:
        return np.bincount(units[to_numpy(spans["doc"])], weights, size)

    # F1 is twice the right predictions over the predictions and the gold spans together.
    counts = np.column_stack(
        [2 * per_unit(spans, hits(gold, spans)[1]) for spans in (first, second)]
        + [per_unit(spans) + per_unit(gold) for spans in (first, second)]
    )
    counts = counts[counts.any(axis=1)]
    if not len(counts):
        return Difference(0.0, 0.0, 0.0, 1.0, 0)
    # Units with equal counts are interchangeable, which keeps the cost flat for a million short documents.
    kinds, frequency = np.unique(counts, axis=0, return_counts=True)
    draws = np.random.default_rng(seed).multinomial(len(counts), frequency / len(counts), resamples)
    totals = np.vstack([frequency, draws]) @ kinds
    f1 = totals[:, :2] / np.maximum(totals[:, 2:], 1)
    gain, gains = f1[0, 0] - f1[0, 1], f1[1:, 0] - f1[1:, 1]
    low, high = np.quantile(gains, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()
    return Difference(float(gain), low, high, float((np.sum(gains <= 0) + 1) / (resamples + 1)), len(counts))
