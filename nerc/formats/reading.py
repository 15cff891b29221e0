"""Read any supported files: whole into one corpus, or in parts of a given size."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nerc.arrays import strings
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.formats import brat, columns, docbin, jsonl, muc, parquet, slashed, tables, text
from nerc.formats.documents import Part, document_table, with_ids, with_json_fields
from nerc.formats.draft import validated
from nerc.formats.notes import Notes
from nerc.formats.options import ReadOptions
from nerc.formats.recognise import recognise
from nerc.formats.sources import STDIN, Paths, Source, expand, extension, sibling

READERS = {
    "brat": text.parts,  # a .txt without its .ann
    "conll": columns.parts,
    "csv": tables.parts,
    "docbin": docbin.parts,
    "jsonl": jsonl.parts,
    "muc": muc.parts,
    "parquet": parquet.parts,
    "slashed": slashed.parts,
    "text": text.parts,
}


class Piece(NamedTuple):
    """A part with its place in the input. Documents without ids get ``prefix`` and their position."""

    part: Part
    source: str
    prefix: str
    first: int

    def corpus(self, notes: Notes) -> Corpus:
        return validated(with_ids(self.part.parse(notes), self.prefix, self.first), notes)


def read(paths: Paths, **options: Any) -> Corpus:
    """Read files, folders or globs, in any supported format and gzipped or not, as one corpus.

    Parameters
    ----------
    paths : path or list of paths
        ``-`` is standard input.
    **options
        ``format``, ``encoding``, ``labels``, ``offsets`` and the rest of ``ReadOptions``.

    Returns
    -------
    Corpus
        Its ``notes`` say what was recognised, repaired and left out; ``nerc.formats.warnings`` words them.
    """
    settings, notes, files = ReadOptions(**options), Notes(), expand(paths)
    found = [(piece.source, piece.corpus(notes)) for piece in pieces(files, settings, None)]
    labelled = any(corpus.notes["labelled"] for _, corpus in found)
    if labelled:
        # Beside annotated files, text without annotations is still to do, and no true negative.
        left_out = [source for source, corpus in found if not corpus.notes["labelled"]]
        notes.add("unlabelled_files", left_out, len(left_out))
        found = [(source, corpus) for source, corpus in found if corpus.notes["labelled"]]
    corpora = [with_json_fields(corpus) for _, corpus in found if len(corpus)]
    if not corpora and settings.annotations:
        skipped = notes.findings.get("skipped", {}).get("count")
        why = (
            f"all {skipped:,} records are skipped, rejected or not yet annotated"
            if skipped
            else "it is empty"
        )
        raise UserError(
            f"{', '.join(map(str, files[:3]))}{', ...' * (len(files) > 3)} holds no documents: {why}."
        )
    corpus = corpora[0] if len(corpora) == 1 else Corpus.concat(corpora) if corpora else empty_corpus()
    summary = {
        "files": len(files),
        "labelled": labelled,
        "recognised": notes.recognised,
        "findings": notes.findings,
    }
    styles = [part.notes.get("style") for part in corpora]
    if styles and all(style == styles[0] for style in styles):
        summary["style"] = styles[0]
    return replace(corpus, notes=summary)


def empty_corpus() -> Corpus:
    return Corpus(document_table(strings([]), "", np.zeros(0)))


def pieces(files: list[Path], options: ReadOptions, size: int | None) -> Iterator[Piece]:
    """The files in parts of about ``size`` bytes, or each whole if that is None. One is held at a time."""
    folders = [os.path.dirname(os.path.abspath(file)) for file in files if file != STDIN]
    root = os.path.commonpath(folders) if folders else "."
    pairs: list[brat.Pair] = []
    held = 0
    for position, file in enumerate(files):
        name = os.fsencode(os.path.relpath(file, root)).decode(errors="replace").replace(os.sep, "/")
        if options.format == "text" and extension(file) == ".ann":
            file = sibling(file, ".txt") or file
        stem = os.path.splitext(name.removesuffix(".gz"))[0]
        if _is_brat(file, options):
            pairs.append(brat.load(file, stem, options))
            held += len(pairs[-1].text.data)
            last = position + 1 == len(files) or not _is_brat(files[position + 1], options)
            if last or (size and held >= size):
                yield Piece(Part(partial(brat.parse, pairs, options), held, 0), str(file), "", 0)
                pairs, held = [], 0
            continue
        with Source(file, options.encoding) as source:
            if size is None:
                source.refuse_if_too_large()
            empty = len(source.raw_head) < 1000 and not source.head.strip()
            kind = "text" if empty else recognise(source, options)
            if kind == "text" and options.whole_texts and text.is_short(source):
                yield Piece(text.whole(source, stem), source.name, "", 0)
                continue
            first = 0
            for part in () if empty else READERS[kind](source, options, size):
                yield Piece(part, source.name, f"{name}:" if len(files) > 1 else "", first)
                first += part.records


def _is_brat(file: Path, options: ReadOptions) -> bool:
    return extension(file) == ".ann" and options.format in (None, "brat")
