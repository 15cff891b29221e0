"""Readers and writers. Every reader makes a ``Corpus``, and counts whatever it repairs or leaves out."""

from nerc.corpus import Corpus
from nerc.formats.notes import messages
from nerc.formats.options import ReadOptions
from nerc.formats.reading import read
from nerc.formats.rows import column_spans
from nerc.formats.sources import source_files
from nerc.formats.writing import write

__all__ = ["ReadOptions", "column_spans", "read", "source_files", "warnings", "write"]


def warnings(corpus: Corpus) -> list[str]:
    """A line for each kind of repair or omission that reading the corpus took."""
    return messages(corpus.notes.get("findings", {}))
