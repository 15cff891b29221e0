"""MUC inline SGML."""

import re

import pyarrow as pa

from nerc.arrays import strings
from nerc.corpus import Corpus
from nerc.formats.notes import Notes, shown
from nerc.formats.writers.job import Job, as_pieces, spans_by_document

_ELEMENTS = {
    **dict.fromkeys(("DATE", "TIME", "DURATION"), "TIMEX"),
    **dict.fromkeys(("MONEY", "PERCENT", "QUANTITY", "MEASURE", "CARDINAL"), "NUMEX"),
}
_REFERENCES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;", "\0": "&#0;"})


def _attribute(value: str) -> str:
    return value.translate(_REFERENCES).replace('"', "&quot;").replace("\n", "&#10;")


def render(corpus: Corpus, job: Job, notes: Notes) -> pa.Table:
    ids, texts = (corpus.documents[name].to_pylist() for name in ("id", "text"))
    opening = "<DOC>" if job.model_version is None else f'<DOC MODEL="{_attribute(job.model_version)}">'
    documents = [
        f"{opening}\n<DOCNO> {_attribute(id)} </DOCNO>\n"
        f"<TEXT>\n{_marked(text, spans, id, notes)}\n</TEXT>\n</DOC>\n"
        for id, text, spans in zip(ids, texts, spans_by_document(corpus))
    ]
    return as_pieces(strings(documents))


def _marked(text: str, spans: list[tuple[int, int, str]], id: str, notes: Notes) -> str:
    pieces: list[str] = []
    open_spans: list[tuple[int, str]] = []
    at = 0

    def advance(to: int, tag: str) -> None:
        nonlocal at
        pieces.append(text[at:to].translate(_REFERENCES) + tag)
        at = to

    for start, end, label in spans:
        while open_spans and open_spans[-1][0] <= start:
            advance(*open_spans.pop())
        if open_spans and open_spans[-1][0] < end:
            notes.add("crossing_unwritten", [f"record {shown(id)}: span {start}-{end}"])
            continue
        element = _ELEMENTS.get(label.upper(), "ENAMEX")
        advance(start, f'<{element} TYPE="{_attribute(label)}">')
        open_spans.append((end, f"</{element}>"))
    while open_spans:
        advance(*open_spans.pop())
    advance(len(text), "")
    # A reader takes line breaks next to <TEXT> for layout.
    return re.sub(r"\A\n|\n\Z", "&#10;", "".join(pieces))
