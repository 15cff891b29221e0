"""The document model of a corpus: its sentences, and the mentions of entities in them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.answers.aliases import full_names
from nerc.answers.kinds import VALUES, kind_of
from nerc.arrays import Array, run_edges, strings, to_arrow, to_numpy
from nerc.corpus import Corpus, Tagger
from nerc.corpus.spans import in_order
from nerc.evaluation.matching import overlapping
from nerc.rules import Rules

# Text without punctuation is cut, or each mention would carry a whole document as its sentence.
MAX_SENTENCE = 150
# Short forms are grouped within a document, or within this many sentences of a file without document marks.
UNMARKED_SENTENCES = 40

SCHEMA = pa.schema(
    [
        ("doc", pa.int64()),
        ("id", pa.string()),
        ("start", pa.int32()),
        ("end", pa.int32()),
        ("text", pa.string()),
        ("label", pa.string()),
        ("score", pa.float64()),
        ("kind", pa.string()),
        ("source", pa.string()),
        ("entity", pa.string()),
        ("sentence_start", pa.int32()),
        ("sentence", pa.string()),
    ]
)


class DocumentModel(NamedTuple):
    """Mentions with their context.

    Attributes
    ----------
    mentions : pyarrow.Table
        In ``SCHEMA``, in the order of the text.
    sentence_of : ndarray
        Each mention's row of ``sentences``.
    sentences : pyarrow.Table
        ``id``, ``text``, and ``passage``, which is equal for sentences of one running text.
    """

    mentions: pa.Table
    sentence_of: Array
    sentences: pa.Table


def document_model(corpus: Corpus, tagger: Tagger, labels: list[str], lang: str) -> DocumentModel:
    """Tag a corpus. Dates and amounts that are not among the tagger's ``labels`` come from the rules."""
    spans = _typed_spans(corpus, tagger, labels, lang)
    first, _ = corpus.token_ranges(spans)
    edges = corpus.sentence_edges
    into_sentence = np.arange(edges[-1]) - np.repeat(edges[:-1], np.diff(edges))
    edges = np.append(np.flatnonzero(into_sentence % MAX_SENTENCE == 0), edges[-1])
    sentence_of = np.searchsorted(edges, first, "right") - 1

    docs, starts = (to_numpy(corpus.tokens[name])[edges[:-1]] for name in ("doc", "start"))
    ends = to_numpy(corpus.tokens["end"])[edges[1:] - 1]
    np.maximum.at(ends, sentence_of, to_numpy(spans["end"]))  # a mention may run into the next sentence
    sentences = corpus.span_texts(pa.table({"doc": docs, "start": starts, "end": ends}))
    ids = corpus.documents["id"].cast(pa.string()).take(to_arrow(docs))
    passages = np.cumsum(~corpus.continues | (np.arange(len(corpus)) % UNMARKED_SENTENCES == 0))[docs]

    texts = corpus.span_texts(spans)
    names, kinds, groups = (
        texts.to_pylist(),
        spans["kind"].to_pylist(),
        run_edges(passages[sentence_of]).tolist(),
    )
    entities = [name for a, b in zip(groups, groups[1:]) for name in full_names(names[a:b], kinds[a:b])]
    rows = to_arrow(sentence_of)
    columns = {name: spans[name] for name in spans.column_names} | {
        "id": ids.take(rows),
        "text": texts,
        "entity": strings(entities),
        "sentence_start": to_arrow(starts[sentence_of]),
        "sentence": sentences.take(rows),
    }
    mentions = pa.table({name: columns[name] for name in SCHEMA.names}).cast(SCHEMA)
    return DocumentModel(mentions, sentence_of, pa.table({"id": ids, "text": sentences, "passage": passages}))


def _typed_spans(corpus: Corpus, tagger: Tagger, labels: list[str], lang: str) -> pa.Table:
    """The tagger's spans and the rules' additions, with ``kind`` and ``source``."""
    found, ruled = tagger.find(corpus), Rules.build(lang).find(corpus)
    kinds, rule_kinds = _kinds(found), _kinds(ruled)
    rows, rule_rows = overlapping(found, ruled)
    # A type whose name says nothing (NOMBRE_SUJETO) takes, mention by mention, the kind that the rules see.
    own, theirs = (to_numpy(spans["end"]) - to_numpy(spans["start"]) for spans in (found, ruled))
    unknown = (kinds[rows] == "") & (2 * theirs[rule_rows] >= own[rows])  # not the 13 of "Calle Mayor 13"
    kinds[rows[unknown]] = rule_kinds[rule_rows[unknown]]
    kinds[kinds == ""] = "other"

    added = np.isin(rule_kinds, [kind for kind in VALUES if kind not in map(kind_of, labels)])
    added[rule_rows] = False
    parts = [
        _described(found, kinds, "model"),
        _described(ruled.filter(to_arrow(added)), rule_kinds[added], "rules"),
    ]
    return in_order(pa.concat_tables(parts))


def _kinds(spans: pa.Table) -> Array:
    labels = pc.dictionary_encode(spans["label"].combine_chunks())
    return np.array([kind_of(label) or "" for label in labels.dictionary.to_pylist()], "U12")[
        to_numpy(labels)
    ]


def _described(spans: pa.Table, kinds: Array, source: str) -> pa.Table:
    table = spans.select(["doc", "start", "end", "label"])
    score = (
        spans["score"].cast(pa.float64())
        if "score" in spans.column_names
        else pa.nulls(len(spans), pa.float64())
    )
    table = table.append_column("score", score).append_column("kind", strings(kinds.tolist()))
    return table.append_column("source", strings([source] * len(spans)))
