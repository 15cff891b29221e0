"""Offsets that do not count white space, and so hold for every text with the same fingerprint."""

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_numpy
from nerc.corpus import Corpus, span_table


def squeeze(corpus: Corpus, spans: pa.Table) -> pa.Table:
    """The spans, with ``start`` and ``end`` counted in characters other than white space."""
    solid, origins = _solid_characters(corpus)
    doc = to_numpy(spans["doc"])
    first = np.searchsorted(solid, origins)[doc]
    start, end = (np.searchsorted(solid, origins[doc] + to_numpy(spans[e])) - first for e in ("start", "end"))
    return span_table(doc, start, end, spans["label"])


def unsqueeze(corpus: Corpus, spans: pa.Table) -> pa.Table:
    """The inverse of ``squeeze``, for this corpus's own spacing."""
    solid, origins = _solid_characters(corpus)
    doc = to_numpy(spans["doc"])
    first = np.searchsorted(solid, origins)[doc]
    start = solid.take(first + to_numpy(spans["start"]), mode="clip")
    end = solid.take(first + to_numpy(spans["end"]) - 1, mode="clip") + 1
    return span_table(doc, start - origins[doc], end - origins[doc], spans["label"])


def _solid_characters(corpus: Corpus) -> tuple[Array, Array]:
    """In the texts joined end to end: where each such character is, and where each text starts."""
    texts = corpus.documents["text"].to_pylist()
    characters = np.frombuffer("".join(texts).encode("utf-32-le"), "<U1")
    return np.flatnonzero(~np.strings.isspace(characters)), np.cumsum([0, *map(len, texts)])
