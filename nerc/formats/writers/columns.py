"""CoNLL columns with IOB2 tags."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import coded, ranges, strings, to_arrow, to_numpy, whole
from nerc.corpus import Corpus, outermost
from nerc.corpus.characters import substrings
from nerc.corpus.spans import places
from nerc.formats.cells import concatenated, literal, matches
from nerc.formats.notes import Notes
from nerc.formats.rows import DOCUMENT_MARK
from nerc.formats.writers.job import Job, as_pieces


def render(corpus: Corpus, job: Job, notes: Notes) -> pa.Table:
    """A column input keeps its columns. A model's tags are appended; otherwise they replace the ones read."""
    spans = outermost(corpus.spans)
    style = _style(corpus)
    corpus = split_at(corpus, spans)
    first, stop = corpus.token_ranges(spans)
    # A span over characters that are no token, such as a zero-width space, has no row to stand in.
    notes.add("nested_unwritten", [], len(corpus.spans) - np.count_nonzero(first < stop))
    notes.add("empty_unwritten", [], np.count_nonzero(np.diff(corpus.document_edges) == 0))

    separator = "\t" if job.tabs else style["separator"]
    types = whole(spans["label"]).dictionary_encode()
    tags = np.zeros(len(corpus.tokens), np.int32)
    tags[ranges(first, stop)] = np.repeat(2 * to_numpy(types) + 2, stop - first)
    tags[first[first < stop]] -= 1
    labels = _respelled(types.dictionary, r"[\t-\r]" if separator == "\t" else r"\s", notes).to_pylist()
    names = [name for name in style["columns"] if job.model_version or name not in style["tags"]]
    columns = [whole(corpus.tokens[name]) for name in names]
    cells = [_respelled(c.dictionary, r"[\t-\r]", notes).take(c.indices) for c in columns]
    cells.append(
        strings(["O", *(f"{mark}-{label}" for label in labels for mark in "BI")]).take(to_arrow(tags))
    )

    before, after = np.zeros(len(tags), np.int32), np.zeros(len(tags), np.int32)
    after[corpus.sentence_edges[1:] - 1] = 1
    if style["document_marks"]:
        before[corpus.document_edges[corpus.document_edges < len(tags)]] = 1
    mark = separator.join(
        [DOCUMENT_MARK, *["-X-"] * (len(names) > 2), *"O" * (len(names) - (len(names) > 2))]
    )
    rows = pc.binary_join_element_wise(*cells, literal(separator))
    return as_pieces(concatenated(coded(before, ["", mark + "\n\n"]), rows, coded(after, ["\n", "\n\n"])))


def _style(corpus: Corpus) -> dict[str, Any]:
    style, have = corpus.notes.get("style"), corpus.tokens.column_names
    if style and set(style["columns"]) <= set(have):
        return style
    return {
        "columns": [name for name in ("word", "pos") if name in have],
        "tags": [],
        "separator": " " if corpus.given_tokens is None else "\t",
        "document_marks": not corpus.continues.any(),
    }


def _respelled(values: pa.Array, pattern: str, notes: Notes) -> pa.Array:
    """Values that would break a row, and empty ones, with ``_`` in their place."""
    notes.add("respelled", [], np.count_nonzero(matches(values, pattern)))
    return pc.replace_substring_regex(values, f"{pattern}|^$", "_").cast(pa.large_string())


def split_at(corpus: Corpus, spans: pa.Table) -> Corpus:
    """The corpus with tokens split at spans' edges, and sentences joined where a span crosses them."""
    tokens = corpus.tokens
    starts, ends = places(tokens, "start"), places(tokens, "end")
    edges = np.union1d(places(spans, "start"), places(spans, "end"))
    owner = np.searchsorted(starts, edges) - 1
    cuts = edges[(owner >= 0) & (edges < np.append(ends, 0)[owner])]
    columns = {}
    if len(cuts):
        new_starts, new_ends = np.sort(np.append(starts, cuts)), np.sort(np.append(ends, cuts))
        tokens = tokens.take(to_arrow(np.searchsorted(starts, new_starts, "right") - 1))
        start, end = new_starts.astype(np.int32), new_ends.astype(np.int32)
        word = substrings(corpus.documents["text"], to_numpy(tokens["doc"]), start, end).dictionary_encode()
        columns = {"start": to_arrow(start), "end": to_arrow(end), "word": word}
    corpus = replace(corpus, given_tokens=tokens).with_columns(columns)
    first, stop = corpus.token_ranges(spans)
    opens = np.diff(to_numpy(tokens["sentence"]), prepend=-1) != 0
    opens[ranges(first + 1, np.maximum(stop, first + 1))] = False
    return corpus.with_columns({"sentence": to_arrow(np.cumsum(opens, dtype=np.int32) - 1)})
