"""Text with its entities highlighted, for a browser or a notebook."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from nerc.arrays import to_numpy
from nerc.corpus import Corpus
from nerc.corpus.spans import outermost
from nerc.review.templates import template

PAGE_END = "</main></body></html>\n"
PREVIEW_DOCUMENTS = 10
PREVIEW_CHARACTERS = 2000


class Piece(NamedTuple):
    """A stretch of text, which is an entity if it has a label."""

    text: str
    label: str | None = None
    score: float | None = None


def pieces(text: str, spans: Iterable[dict[str, Any]], offset: int = 0) -> list[Piece]:
    """Text that starts at ``offset``, cut at the edges of spans in order. Inner spans do not show."""
    result, done = [], 0
    for span in spans:
        start, end = max(span["start"] - offset, done), span["end"] - offset
        if end > start:
            result += [Piece(text[done:start]), Piece(text[start:end], span["label"], span.get("score"))]
            done = end
    return [piece for piece in (*result, Piece(text[done:])) if piece.text]


def around(text: str, start: int, end: int, reach: int) -> tuple[str, int]:
    """A span's text with whole words within ``reach`` either side, and the offset at which that starts.

    An ellipsis stands where the text is cut.
    """
    before, after = text[max(start - reach, 0) : start], text[end : end + reach]
    if start > reach:
        before = "… " + re.split(r"\s", before, maxsplit=1)[-1]
    if end + reach < len(text):
        after = re.sub(r"\s\S*\Z", "", after) + " …"
    return before + text[start:end] + after, start - len(before)


def page_start(title: str) -> str:
    """What comes before any number of ``documents_html``, and ``PAGE_END``."""
    return template("tagged.html").render(title=title)


def documents_html(corpus: Corpus) -> str:
    """The documents with their spans. Of nested spans, the outermost is shown."""
    return template("documents.html").render(documents=_documents(corpus), styled=False, note="")


def preview(corpus: Corpus) -> str:
    """The start of a corpus, as a fragment that brings its own style."""
    shown = corpus.take(np.arange(min(len(corpus), PREVIEW_DOCUMENTS)))
    note = f"{len(corpus):,} document{'s' * (len(corpus) != 1)} with {len(corpus.spans):,} entities"
    note += f"; the first {len(shown)} are shown." if len(shown) < len(corpus) else "."
    return template("documents.html").render(
        documents=_documents(shown, PREVIEW_CHARACTERS), styled=True, note=note
    )


def _documents(corpus: Corpus, limit: int | None = None) -> Iterator[tuple[str | None, list[Piece]]]:
    """Each document's heading and pieces. Sentences of a file without document marks get no heading."""
    spans = outermost(corpus.spans)
    edges = np.searchsorted(to_numpy(spans["doc"]), np.arange(len(corpus) + 1)).tolist()
    rows = spans.to_pylist()
    for doc, (name, text) in enumerate(zip(*(corpus.documents[key].to_pylist() for key in ("id", "text")))):
        cut = [Piece(" …")] if limit and len(text) > limit else []
        yield (
            None if corpus.continues[doc] else name,
            pieces(text[:limit], rows[edges[doc] : edges[doc + 1]]) + cut,
        )
