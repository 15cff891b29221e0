"""Carrying spans from one corpus to another of the same text, whatever their documents and tokens."""

from collections import defaultdict

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_numpy
from nerc.corpus import Corpus, span_table
from nerc.corpus.characters import SPACE, character_classes
from nerc.errors import UserError
from nerc.formats.notes import place


class _Letters:
    """A corpus's text as one run of characters, less the white space and the invisible marks."""

    def __init__(self, corpus: Corpus) -> None:
        texts = corpus.documents["text"].to_pylist()
        self.corpus, self.text = corpus, "\n".join(texts)
        self.firsts = np.cumsum([0, *(len(text) + 1 for text in texts)])
        codes = np.frombuffer(self.text.encode("utf-32-le"), np.uint32)
        self.offsets = np.flatnonzero(character_classes().take(codes, mode="clip") != SPACE)
        self.codes = codes[self.offsets]

    def quote(self, letter: int, name: str) -> str:
        if letter >= len(self.offsets):
            return f"{name} has ended"
        offset = int(self.offsets[letter])
        doc = int(np.searchsorted(self.firsts, offset, "right")) - 1
        where = location(self.corpus, doc, offset - self.firsts[doc]) or f"{name}, document {doc + 1}"
        while offset and not self.text[offset - 1].isspace() and offset > self.offsets[letter] - 20:
            offset -= 1
        return f"{where} reads {' '.join(self.text[offset : offset + 40].split())!r}"


def source_line(corpus: Corpus, doc: int, offset: int) -> tuple[str, int] | None:
    """The file and the line (or minus the record's number) that a place in a document was read from."""
    documents, tokens = corpus.documents, corpus.given_tokens
    if not {"source", "line"} <= set(documents.column_names) or not documents["source"][doc].is_valid:
        return None
    line = documents["line"][doc].as_py()
    if tokens is not None and "line" in tokens.column_names:
        first, stop = corpus.document_edges[doc : doc + 2].tolist()
        token = first + int(np.searchsorted(to_numpy(tokens["end"][first:stop]), offset, "right"))
        line = tokens["line"][token].as_py() if token < stop else line
    return documents["source"][doc].as_py(), line


def location(corpus: Corpus, doc: int, offset: int) -> str:
    """``source_line`` in words, or nothing for a corpus that was not read from a file."""
    found = source_line(corpus, doc, offset)
    return place(*found) if found else ""


def align(gold: Corpus, predicted: Corpus, *, allow_more: bool = False) -> pa.Table:
    """The predicted corpus's spans, with the gold corpus's documents and offsets.

    The two must hold the same characters apart from white space, in the same order or as the same documents
    in any order. With ``allow_more``, documents that only the predictions have are left out.
    """
    ours, theirs = _Letters(gold), _Letters(predicted)
    if not np.array_equal(ours.codes, theirs.codes):
        rows = _same_documents(gold, predicted)
        if rows is None or not (allow_more or len(rows) == len(predicted)):
            shared = min(len(ours.codes), len(theirs.codes))
            letter = int(np.append(ours.codes[:shared] != theirs.codes[:shared], True).argmax())
            raise UserError(
                f"The two files do not hold the same text: {ours.quote(letter, 'the gold data')}, "
                f"where {theirs.quote(letter, 'the predicted file')}."
            )
        theirs = _Letters(predicted.take(rows))
    spans = theirs.corpus.spans
    first, stop = (
        np.searchsorted(theirs.offsets, theirs.firsts[to_numpy(spans["doc"])] + to_numpy(spans[edge]))
        for edge in ("start", "end")
    )
    start, end = ours.offsets.take(first, mode="clip"), ours.offsets.take(stop - 1, mode="clip") + 1
    doc = np.searchsorted(ours.firsts, start, "right") - 1
    return span_table(doc, start - ours.firsts[doc], end - ours.firsts[doc], spans["label"])


def _same_documents(gold: Corpus, predicted: Corpus) -> Array | None:
    """For each gold document, a predicted one of the same text, if all have one. Equal ids settle copies."""
    waiting: dict[int, dict[int, None]] = defaultdict(dict)
    named = {}
    for row, key in enumerate(zip(predicted.fingerprints.tolist(), predicted.documents["id"].to_pylist())):
        waiting[key[0]][row] = None
        named[key] = row
    rows = []
    for key in zip(gold.fingerprints.tolist(), gold.documents["id"].to_pylist()):
        copies = waiting[key[0]]
        if not copies:
            return None
        rows.append(named[key] if named.get(key) in copies else next(iter(copies)))
        del copies[rows[-1]]
    return np.array(rows, np.int64)
