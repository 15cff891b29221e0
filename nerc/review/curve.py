"""The learning curve: cross-validation with only a share of the training folds."""

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_arrow, to_numpy
from nerc.corpus import span_table
from nerc.evaluation.folds import units
from nerc.features.features import Features
from nerc.models.training import fit_models
from nerc.settings import Settings

SHARES = (0.125, 0.25, 0.5)


def predict_fold(
    model: str, features: Features, settings: Settings, held_out: Array, share: float = 1.0
) -> tuple[pa.Table, int]:
    """The spans found in the held-out documents, and the number of tokens that the model was trained on.

    It trains on a random share of the other units. A larger share holds all of a smaller one.
    """
    corpus = features.corpus
    unit, others = units(corpus), np.flatnonzero(~held_out)
    shuffled = np.random.default_rng(settings.seed).permutation(np.unique(unit[others]))
    sizes = np.bincount(unit, np.diff(corpus.document_edges))[shuffled]
    chosen = shuffled[: np.searchsorted(np.cumsum(sizes), share * sizes.sum()) + 1]
    training = features.take(others[np.isin(unit[others], chosen)])
    spans = span_table(score=())
    if len(training.corpus.spans):
        docs = np.flatnonzero(held_out).astype(np.int32)
        [(_, predictor)] = fit_models([model], training, settings)
        spans = predictor.predict(features.take(docs)).select(spans.column_names)
        spans = spans.set_column(0, "doc", to_arrow(docs[to_numpy(spans["doc"])]))
    return spans, len(training.corpus.tokens)
