"""A corpus cut into its sentences."""

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_arrow, to_numpy
from nerc.corpus import Corpus, span_table


def sentence_extents(corpus: Corpus) -> pa.Table:
    """The ``doc``, ``start`` and ``end`` of each sentence."""
    edges = corpus.sentence_edges
    rows = (("doc", edges[:-1]), ("start", edges[:-1]), ("end", edges[1:] - 1))
    return pa.table({name: to_arrow(to_numpy(corpus.tokens[name])[tokens]) for name, tokens in rows})


def by_sentence(corpus: Corpus) -> Corpus:
    """A document per sentence, with the same tokens in the same order. A span ends with its sentence."""
    extents, edges = sentence_extents(corpus), corpus.sentence_edges
    doc, start, end = (to_numpy(column) for column in extents.columns)
    documents = pa.table(
        {
            "id": corpus.documents["id"].take(extents["doc"]),
            "text": corpus.span_texts(extents),
            "continues": to_arrow((np.diff(doc, prepend=-1) == 0) | corpus.continues[doc]),
        }
    )

    def within(table: pa.Table, sentence: Array) -> list[Array]:
        offsets = (
            np.clip(to_numpy(table[edge]), start[sentence], end[sentence]) for edge in ("start", "end")
        )
        return [sentence, *(values - start[sentence] for values in offsets)]

    sentence = np.repeat(np.arange(len(extents), dtype=np.int32), np.diff(edges))
    first, stop = corpus.token_ranges(corpus.spans)
    spans = corpus.spans.filter(to_arrow(stop > first))
    scores = to_numpy(spans["score"]) if "score" in spans.column_names else None
    owner, starts, ends = within(spans, sentence[first[stop > first]])
    moved = dict(zip(("doc", "start", "end"), map(to_arrow, within(corpus.tokens, sentence))))
    return Corpus(
        documents, span_table(owner, starts, ends, spans["label"], scores), corpus.tokens
    ).with_columns(moved)
