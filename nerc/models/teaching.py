"""Learning from unlabelled text: a teacher labels it for a fast student, and its names are harvested."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.features.features import Features
from nerc.learners.protocols import Learner, Predictor
from nerc.models.catalog import make_learner
from nerc.settings import Settings

STUDENTS = ("svm", "mlp", "ensemble")
HARVEST_SCORE, HARVEST_MENTIONS = 0.8, 2


def taught(features: Features, settings: Settings) -> Features:
    """The features, followed by the unlabelled text's with the spans that the best learner finds in it.

    The teacher learns from these features' gold spans alone, so a fold's student knows no other fold's.
    """
    text = features.unlabelled
    if text is None:
        return features
    teacher: Learner = make_learner("ensemble", settings).fit(features)
    spans = teacher.predictor_.predict(text).select(["doc", "start", "end", "label"])
    return features.with_taught(replace(text, corpus=text.corpus.with_spans(spans)))


def harvest(predictor: Predictor, features: Features) -> pa.Table:
    """New names that a model finds again and again in the unlabelled text, always with one type.

    Returns
    -------
    pyarrow.Table
        ``text``, ``label``, ``mentions`` and their mean ``score``, the commonest first.
    """
    assert features.unlabelled is not None
    spans = predictor.predict(features.unlabelled)
    names = pc.replace_substring_regex(features.unlabelled.corpus.span_texts(spans), r"\s+", " ")
    found = spans.append_column("text", names).to_pandas()
    summary = found.groupby("text").agg(
        label=("label", "first"),
        types=("label", "nunique"),
        mentions=("label", "size"),
        score=("score", "mean"),
    )
    known = features.corpus.span_texts(features.corpus.spans).to_pylist()
    sure = (summary.types == 1) & (summary.mentions >= HARVEST_MENTIONS) & (summary.score >= HARVEST_SCORE)
    kept = (
        summary[sure & ~summary.index.isin(known)]
        .drop(columns="types")
        .assign(score=lambda t: np.round(t.score, 3))
    )
    return pa.Table.from_pandas(kept.sort_values("mentions", ascending=False, kind="stable").reset_index())
