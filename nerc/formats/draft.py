"""Documents with character offsets, gathered one by one, and the step that validates every reader's spans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, strings, to_arrow, to_numpy
from nerc.corpus import Corpus, span_table
from nerc.corpus.characters import substrings
from nerc.corpus.spans import places
from nerc.errors import UserError
from nerc.formats.cells import lengths, matches, repeated
from nerc.formats.documents import document_table
from nerc.formats.notes import Notes, place, shown
from nerc.formats.offsets import UNIT_NAMES, Span, agrees, converted, is_plain, misfits

MAX_NESTING = 100
# More unusable spans than this share are no odd rows: the file is not being read as it was meant.
MAX_UNUSABLE_SHARE = 0.2
_SEARCH_DISTANCE = 200
# Two characters of one word, in a script that is written with spaces.
_INSIDE_WORD = (
    r"^[\p{Lu}\p{Ll}\pN\p{Arabic}\p{Hebrew}\p{Devanagari}][\p{Lu}\p{Ll}\pN\pM\p{Arabic}\p{Hebrew}]$"
)


@dataclass
class Draft:
    """Raw documents and their spans as a file gives them.

    Attributes
    ----------
    unit : str or None
        What the user says that offsets count.
    unit_unknown : bool
        Whether the tool's offsets may count any unit, as doccano's do.
    """

    notes: Notes
    unit: str | None = None
    unit_unknown: bool = False
    labelled: bool = False
    documents: list[tuple[str, str, int, str, bool, str]] = field(default_factory=list)
    spans: dict[int, Sequence[Span]] = field(default_factory=dict)

    def add(
        self,
        text: str,
        spans: Sequence[Span] | None,
        source: str,
        line: int,
        id: object = None,
        fields: str = "{}",
    ) -> None:
        """Add a document. ``spans`` is None if the record has no place for any."""
        if spans is not None:
            self.labelled = True
            if spans:
                self.spans[len(self.documents)] = spans
        numeric = type(id) is int
        self.documents.append((text, source, line, "" if id is None else str(id), numeric, fields))

    def finish(self) -> Corpus:
        """The corpus, with offsets in code points and checked against the quoted text."""
        unit = self.unit or (self._likeliest_unit() if self.unit_unknown else "codepoint")
        kept: list[tuple[int, int, int, str]] = []
        unusable: list[str] = []
        for doc, given in self.spans.items():
            text = self.documents[doc][0]
            for start, end, label, _ in self._quoted(doc, given, unit, unusable):
                if not label:
                    self.notes.add("untyped_spans", [f"{self._place(doc)}: span {start}-{end}"])
                elif 0 <= start <= end <= len(text):
                    kept.append((doc, start, end, label))
                else:
                    fault = f"does not lie within the text's {len(text):,} characters"
                    unusable.append(f"{self._place(doc)}: span {start}-{end} {fault}")
        if len(unusable) > MAX_UNUSABLE_SHARE * (len(unusable) + len(kept)):
            raise UserError(
                f"{unusable[0]}. That holds for {len(unusable):,} of {len(unusable) + len(kept):,} spans. "
                "Was the text edited after it was annotated, or do offsets count another unit (--offsets)?"
            )
        self.notes.add("unreadable_spans", unusable, len(unusable))
        texts, source, line, ids, numeric, fields = zip(*self.documents) if self.documents else [()] * 6
        documents = document_table(
            strings(texts),
            _mostly_alike(source),
            np.array(line),
            strings(ids),
            np.array(numeric, np.bool_),
            _mostly_alike(fields),
        )
        return Corpus(documents, span_table(*zip(*kept)), notes={"labelled": self.labelled})

    def _place(self, doc: int) -> str:
        _, source, line, id, _, _ = self.documents[doc]
        return _record_place(source, line, id)

    def _likeliest_unit(self) -> str:
        """UTF-16, unless spans fit the words only in another unit. Nothing else in the file tells."""
        telling = [
            (doc, text, spans)
            for doc, spans in self.spans.items()
            if not is_plain(text := self.documents[doc][0])
        ]
        if not any(misfits(text, converted(text, spans, "utf16")) for _, text, spans in telling):
            return "utf16"
        units = ("utf16", "codepoint", "grapheme", "utf16-lf")
        bad, differing, docs = dict.fromkeys(units, 0), 0, []
        for doc, text, spans in telling:
            readings = [list(converted(text, spans, unit)) for unit in units]
            if any(reading != readings[0] for reading in readings):
                differing += len(spans)
                docs.append(doc)
                for unit, reading in zip(units, readings):
                    bad[unit] += misfits(text, reading)
        best = min(units, key=bad.__getitem__)
        if 2 * bad[best] >= bad["utf16"] or 3 * bad[best] > differing:
            return "utf16"
        reason = f"spans cut words as UTF-16 units and fit as {UNIT_NAMES[best]}; --offsets names the unit"
        self.notes.add("units", [f"{self._place(docs[0])}: {reason}"], len(docs))
        return best

    def _quoted(self, doc: int, given: Sequence[Span], unit: str, unusable: list[str]) -> Sequence[Span]:
        """A document's spans in code points, each over the text that the file quotes for it."""
        text = self.documents[doc][0]
        spans = converted(text, given, unit)
        if all(agrees(text, span) for span in spans):
            return spans
        if self.unit is None:
            readings = {name: converted(text, given, name) for name in (unit, *UNIT_NAMES)}
            best = max(readings, key=lambda name: sum(agrees(text, span) for span in readings[name]))
            if best != unit:
                self.notes.add("units", [f"{self._place(doc)}: {UNIT_NAMES[best]}"])
                spans = readings[best]
        checked = []
        for span in spans:
            start, end, label, quote = span
            if quote is None or agrees(text, span):
                checked.append(span)
                continue
            low, high = max(start - _SEARCH_DISTANCE, 0), max(end + _SEARCH_DISTANCE, 0)
            found = text.find(quote, low, high)
            covered = shown(text[max(start, 0) : min(end, start + 80)])
            fault = f"{self._place(doc)}: span {start}-{end} covers {covered}"
            if found >= 0 and text.find(quote, found + 1, high) < 0:
                self.notes.add("moved", [f"{fault}, not {shown(quote)}"])
                checked.append((found, found + len(quote), label, quote))
            else:
                unusable.append(f"{fault}, but the file quotes {shown(quote)}")
        return checked


def _mostly_alike(values: Sequence[str]) -> pa.Array:
    return (
        repeated(values[0], len(values))
        if values and values.count(values[0]) == len(values)
        else strings(values)
    )


def _record_place(source: str, line: int, id: str) -> str:
    if line == 0:
        return source
    name = f" ({'record' if line > 0 else 'id'} {shown(id).strip(chr(39))})"
    return place(source, line) + name * bool(id)


def validated(corpus: Corpus, notes: Notes) -> Corpus:
    """The corpus with its spans in order, trimmed, and each once; every change is counted."""
    if not len(corpus.spans):
        return corpus
    # A type typed on macOS may have its accents as separate characters.
    label = pc.utf8_normalize(corpus.spans["label"], "NFC")
    spans = _sorted(corpus.spans.set_column(3, "label", label))
    if corpus.given_tokens is None:
        _check_nesting(corpus, spans)
        spans = _sorted(_trimmed(corpus, spans, notes))
    label = to_numpy(spans["label"].combine_chunks().dictionary_encode())
    keys = np.stack([places(spans, "start"), to_numpy(spans["end"]), label])
    repeats = np.append(False, (np.diff(keys) == 0).all(axis=0))[: len(spans)]
    repeats &= not corpus.notes.get("keep_repeats")
    _note(corpus, spans, repeats, notes, "repeated_spans")
    spans = spans.filter(to_arrow(~repeats)).combine_chunks()
    if corpus.given_tokens is None:
        _note_cut_words(corpus, spans, notes)
    return replace(corpus, spans=spans)


def _sorted(spans: pa.Table) -> pa.Table:
    """In order. Spans over the same text keep the order in which their types first occur."""
    label = to_numpy(spans["label"].combine_chunks().dictionary_encode())
    return spans.take(to_arrow(np.lexsort((label, -to_numpy(spans["end"]), places(spans, "start")))))


def _check_nesting(corpus: Corpus, spans: pa.Table) -> None:
    starts = places(spans, "start")
    depth = np.arange(1, len(spans) + 1) - np.searchsorted(np.sort(places(spans, "end")), starts, "right")
    if depth.max() > MAX_NESTING:
        where = _document_place(corpus, int(to_numpy(spans["doc"])[depth.argmax()]))
        raise UserError(f"{where}: spans lie {depth.max():,} deep, and the limit is {MAX_NESTING}.")


def _trimmed(corpus: Corpus, spans: pa.Table, notes: Notes) -> pa.Table:
    text = corpus.span_texts(spans)
    size, left = lengths(text), pc.utf8_ltrim_whitespace(text)
    start = to_numpy(spans["start"]) + size - lengths(left)
    kept = lengths(pc.utf8_rtrim_whitespace(left))
    _note(corpus, spans, kept == 0, notes, "empty_spans")
    _note(corpus, spans, (kept > 0) & (kept < size), notes, "trimmed")
    return span_table(to_numpy(spans["doc"]), start, start + kept, spans["label"]).filter(to_arrow(kept > 0))


def _note_cut_words(corpus: Corpus, spans: pa.Table, notes: Notes) -> None:
    texts, doc = corpus.documents["text"], to_numpy(spans["doc"])
    edges = {verb: to_numpy(spans[name]) for verb, name in (("starts", "start"), ("ends", "end"))}
    cut = {verb: matches(substrings(texts, doc, at - 1, at + 1), _INSIDE_WORD) for verb, at in edges.items()}
    rows = np.flatnonzero(cut["starts"] | cut["ends"])

    def described() -> Iterator[str]:
        for row, where in zip(rows, _span_places(corpus, spans, rows)):
            verb = "starts" if cut["starts"][row] else "ends"
            text, at = texts[int(doc[row])].as_py(), edges[verb][row]
            word = text[max(at - 30, 0) : at].split()[-1] + text[at : at + 30].split()[0]
            shifted = "\r\n" in text[:at] or max(text[:at]) > "\uffff"
            hint = " (after CRLF or emoji, so --offsets may be needed)" * shifted
            if (
                not shifted
                and verb == "ends"
                and 2 * len(rows) >= len(spans)
                and not text[at + 1 : at + 2].isalnum()
            ):
                hint = " (is the end offset inclusive?)"
            yield f"{where} {verb} inside the word {shown(word)}{hint}"

    notes.add("cut_tokens", described(), len(rows))


def _note(corpus: Corpus, spans: pa.Table, flags: Array, notes: Notes, kind: str) -> None:
    notes.add(kind, _span_places(corpus, spans, np.flatnonzero(flags)), np.count_nonzero(flags))


def _span_places(corpus: Corpus, spans: pa.Table, rows: Array) -> Iterator[str]:
    for row in rows:
        one = spans.slice(row, 1)
        span, text = one.to_pylist()[0], corpus.span_texts(one)[0].as_py()
        yield f"{_document_place(corpus, span['doc'])}: span {span['start']}-{span['end']} {shown(text)}"


def _document_place(corpus: Corpus, doc: int) -> str:
    return _record_place(*(corpus.documents[name][doc].as_py() for name in ("source", "line", "id")))
