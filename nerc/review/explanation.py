"""What a trained predictor can say about itself."""

import re
from typing import Any

import numpy as np
import pyarrow.compute as pc

from nerc.arrays import to_numpy
from nerc.features.features import Features

_CLUSTER = re.compile(r"\b(\w*cluster)(\[[-+]\d\])?=(\d+)")


def explain(predictor: object) -> dict[str, Any]:
    """``features`` (rows of label, feature and weight) and ``rules`` (text), as JSON. Either may be empty."""
    strongest = getattr(predictor, "strongest", None)
    return {
        "features": [] if strongest is None else strongest.to_pylist(),
        "rules": getattr(predictor, "readable", str)(),
    }


def with_cluster_words(explanation: dict[str, Any], features: Features) -> dict[str, Any]:
    """The explanation with each cluster's number replaced by its commonest words in the corpus."""
    counts = np.bincount(features.corpus.word_ids, minlength=len(features.words))

    def named(found: re.Match[str]) -> str:
        if found[1] not in features.words.column_names:
            return found[0]
        members = to_numpy(pc.equal(features.words[found[1]].cast("string"), found[3]).fill_null(False))
        rows = np.flatnonzero(members)[np.argsort(-counts[members], kind="stable")[:3]]
        return f"{found[1]}{found[2] or ''}={{{' '.join(features.words['word'].take(rows).to_pylist())}}}"

    rows = [row | {"feature": _CLUSTER.sub(named, row["feature"])} for row in explanation["features"]]
    return explanation | {"features": rows}
