"""From a token per row to a corpus: the step that column files, spreadsheets and token lists share."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, coded, strings, to_arrow, to_numpy, whole
from nerc.corpus import Corpus, span_table
from nerc.errors import UserError
from nerc.formats.cells import changes, joined, lengths, matches, recoded
from nerc.formats.documents import document_table
from nerc.formats.layout import Layout
from nerc.formats.notes import Notes, place, shown
from nerc.formats.options import ReadOptions
from nerc.formats.schemes import entities, layers

DOCUMENT_MARK = "-DOCSTART-"
LONGEST_SENTENCE = 1000


@dataclass(frozen=True)
class Rows:
    """Tokens and what stands beside them.

    ``sentence`` and ``document`` hold any numbers that change where a new one starts. ``document`` is None
    for a file without document marks.
    """

    source: str
    columns: list[pa.DictionaryArray]
    line: Array
    sentence: Array
    document: Array | None = None

    def where(self, keep: Array) -> "Rows":
        if keep.all():
            return self
        columns = [coded(to_numpy(column)[keep], column.dictionary) for column in self.columns]
        document = None if self.document is None else self.document[keep]
        return Rows(self.source, columns, self.line[keep], self.sentence[keep], document)

    def note(self, notes: Notes, kind: str, rows: Array, column: int | None = None) -> None:
        """Count some rows as a finding, and show what the first few hold in a column."""
        places = (
            place(self.source, self.line[row])
            + ("" if column is None else f" ({shown(self.columns[column][int(row)].as_py())})")
            for row in rows
        )
        notes.add(kind, places, len(rows))


def read_rows(
    rows: Rows, layout: Layout, options: ReadOptions, notes: Notes, kind: str, separator: str | None = None
) -> Corpus:
    """The corpus in the rows of a column file or spreadsheet, with every column kept beside its tokens.

    ``separator`` is given for a column file, which is written back with all its columns.
    """
    rows = _with_boundaries(rows, layout)
    blank = matches(rows.columns[layout.word], r"^[\s\pZ\x{85}]*$")
    if layout.tags and layout.sentence is None and blank.any():
        # A data frame's empty row between sentences keeps its index.
        gap = blank & (lengths(rows.columns[layout.tags[0]]) == 0)
        rows, blank = replace(rows, sentence=rows.sentence + np.cumsum(gap)).where(~gap), blank[~gap]
    rows.note(notes, "blank_tokens", np.flatnonzero(blank))
    rows.note(notes, "swallowed_rows", np.flatnonzero(matches(rows.columns[layout.word], r"\S\s*\n\s*\S")))
    endless = len(rows.line) > LONGEST_SENTENCE and not np.ptp(rows.sentence)
    if layout.tags and options.annotations and endless:
        # Folds are made of sentences, so a file that is one endless sentence could not be scored.
        ends = matches(rows.columns[layout.word], r"^[.!?。]$")
        ends = ends & matches(rows.columns[layout.tags[0]], "^[Oo0_-]?$")
        rows = replace(rows, sentence=np.cumsum(ends) - ends)
        notes.add("unmarked_sentences", [rows.source])
    every_row, rows = rows, rows.where(~blank)
    corpus = token_corpus(rows, layout.word)
    kept = {f"column_{n + 1}": column for n, column in enumerate(rows.columns)}
    kept |= {name: rows.columns[n] for name in ("pos", "lemma") if (n := getattr(layout, name)) is not None}
    corpus = corpus.with_columns(kept)

    parts = [f"tokens in column {layout.word + 1}"]
    parts += [f"{name} in column {n + 1}" for name, n in (("POS", layout.pos), ("lemmas", layout.lemma)) if n]
    tables = [span_table()]
    for n in layout.tags if options.annotations else ():
        spans, scheme = tagged_spans(corpus, every_row, ~blank, n, options.labels, notes)
        tables.append(spans)
        parts.append(f"tags in column {n + 1} ({scheme})")
    for n in layout.inner if options.annotations else ():
        advice = f"column {n + 1} of {rows.source}; --tag-column {layout.tags[0] + 1},{n + 1} reads both"
        notes.add("inner_layer", [advice], len(entities(rows.columns[n], corpus.sentence_edges).first))
    if options.annotations and "unread_tags" not in notes.findings:
        notes.add(
            "unread_tags", (f"column {n + 1} of {rows.source}" for n in layout.unread), len(layout.unread)
        )
    parts.append("no document marks" if rows.document is None else "document marks")
    if len(corpus):
        notes.recognise(f"{kind}: {', '.join(parts)}")
    telling = (layout.word, layout.pos, layout.lemma, *layout.inner, *layout.tags)
    written = range(len(rows.columns)) if separator else [n for n in telling if n is not None]
    style = {
        "columns": [f"column_{n + 1}" for n in written],
        "tags": [f"column_{n + 1}" for n in layout.tags],
        "separator": separator or "\t",
        "document_marks": rows.document is not None,
    }
    found = {"labelled": bool(layout.tags), "style": style}
    return replace(corpus, spans=pa.concat_tables(tables), notes=found)


def _with_boundaries(rows: Rows, layout: Layout) -> Rows:
    """The rows with the sentence and document starts that their own cells imply, less the marks."""
    sentence, document = rows.sentence, rows.document
    if layout.sentence is not None:
        # An id on every row outranks empty rows, which a spreadsheet may have anywhere.
        runs = _runs(rows.columns[layout.sentence])
        sentence = runs if len(runs) and runs[-1] > runs[0] else sentence
    if layout.document is not None:
        document = _runs(rows.columns[layout.document])
    if layout.index is not None and len(sentence) and sentence[0] == sentence[-1]:
        index = rows.columns[layout.index]
        numbers = np.array(
            [int(n) if n.isdecimal() and len(n) < 10 else -1 for n in index.dictionary.to_pylist()]
        )
        number = numbers[to_numpy(index)]
        sentence = np.cumsum((np.diff(number, prepend=0) <= 0) & (number >= 0) & (number <= 1))
    marks = matches(rows.columns[layout.word], f"(?i)^{DOCUMENT_MARK}$")
    if marks.any():
        document = np.cumsum(marks) + (0 if document is None else document)
    return replace(rows, sentence=sentence, document=document).where(~marks)


def _runs(ids: pa.DictionaryArray) -> Array:
    """A number that grows where an id changes. An empty cell repeats the id above it."""
    given = np.flatnonzero(lengths(ids) > 0)
    opens = np.zeros(len(ids), np.bool_)
    opens[given] = changes(coded(to_numpy(ids)[given], ids.dictionary))
    return np.cumsum(opens)


def token_corpus(rows: Rows, word: int) -> Corpus:
    """A corpus without spans, whose text has a space between tokens and a line break between sentences."""
    words = _compact(rows.columns[word])
    opens_document = np.diff(rows.sentence if rows.document is None else rows.document, prepend=-1) != 0
    opens_sentence = opens_document | (np.diff(rows.sentence, prepend=-1) != 0)
    sentence_edges = np.flatnonzero(np.append(opens_sentence, True))
    firsts = np.flatnonzero(opens_document)
    sentences = joined(words.dictionary_decode(), sentence_edges, " ")
    text = joined(sentences, np.searchsorted(sentence_edges, np.append(firsts, len(words))), "\n")

    doc = np.cumsum(opens_document, dtype=np.int32) - 1
    length = lengths(words)
    start = np.cumsum(length + 1) - length - 1
    start -= start[firsts][doc]
    numbers = (doc, np.cumsum(opens_sentence, dtype=np.int32) - 1, start, start + length)
    tokens = pa.Table.from_arrays(
        [
            *(to_arrow(n.astype(np.int32, copy=False)) for n in numbers),
            words,
            to_arrow(rows.line.astype(np.int32)),
        ],
        ["doc", "sentence", "start", "end", "word", "line"],
    )
    continues = (np.arange(len(firsts)) > 0) & (rows.document is None)
    return Corpus(
        document_table(text, rows.source, rows.line[firsts], continues=continues), given_tokens=tokens
    )


def _compact(column: pa.DictionaryArray) -> pa.DictionaryArray:
    """The column with only the values that it uses, so that comments and marks leave no trace."""
    used = to_arrow(to_numpy(column)).dictionary_encode()
    return coded(to_numpy(used), column.dictionary.take(used.dictionary))


def tagged_spans(
    corpus: Corpus, rows: Rows, kept: Array, column: int, labels: tuple[str, ...] | None, notes: Notes
) -> tuple[pa.Table, str]:
    """The spans in one column of tags, and the name of its scheme. The ``kept`` rows are tokens."""
    tags = _compact(rows.columns[column])
    names = tags.dictionary.to_pylist()
    if names and all(name.lstrip("-").isdecimal() for name in names):
        names = _named(names, tags, rows, labels)
    opens = np.diff(rows.sentence, prepend=-1) != 0
    if rows.document is not None:
        opens |= np.diff(rows.document, prepend=-1) != 0
    # A blank token's tag still opens or closes an entity.
    tokens_before = np.append(0, np.cumsum(kept))
    by_layer = [entities(recoded(tags, strings(layer)), np.flatnonzero(opens)) for layer in layers(names)]
    tables = []
    for found in by_layer:
        rows.note(notes, "repaired_tags", found.repaired, column)
        rows.note(notes, "stray_tags", found.stray, column)
        first, stop = tokens_before[found.first], tokens_before[found.stop]
        real = first < stop
        rows.note(notes, "empty_spans", found.first[~real])
        tables.append(corpus.spans_at(first[real], stop[real], found.label.filter(to_arrow(real))))
    return pa.concat_tables(tables), by_layer[0].scheme


def _named(numbers: list[str], tags: pa.Array, rows: Rows, labels: tuple[str, ...] | None) -> list[str]:
    if labels is None:
        raise UserError(
            f"{place(rows.source, rows.line[0])}: the tags (ner_tags) are integers, and the file does not "
            "name them. Give the label names in order, as in --labels O,B-PER,I-PER,B-LOC,I-LOC."
        )
    names = dict(zip(map(str, range(len(labels))), labels))
    for code, number in enumerate(numbers):
        if number not in names:
            where = place(rows.source, rows.line[np.argmax(to_numpy(tags) == code)])
            raise UserError(
                f"{where}: the tag {shown(number)} "
                f"has no name, as the {len(labels)} names in --labels stand for 0 to {len(labels) - 1}."
            )
    return [names[number] for number in numbers]


def file_columns(corpus: Corpus) -> list[str]:
    """The token columns that hold a column file's own columns, in order."""
    names = [] if corpus.given_tokens is None else corpus.given_tokens.column_names
    return [name for name in names if name.startswith("column_")]


def column_spans(corpus: Corpus, n: int) -> pa.Table:
    """The spans in a column file's column ``n``, counted from 1, or from the end if negative."""
    names = file_columns(corpus)
    if not 0 < abs(n) <= len(names):
        has = f"{len(names)} columns" if names else "no columns, as it is not a column file"
        raise UserError(f"There is no column {n}: the input has {has}.")
    found = entities(whole(corpus.tokens[names[n - 1 if n > 0 else n]]), corpus.sentence_edges)
    return corpus.spans_at(found.first, found.stop, pc.cast(found.label, pa.string()))
