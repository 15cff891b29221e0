"""spaCy's DocBin, which needs the ``spacy`` extra."""

import zlib
from collections.abc import Iterator
from functools import partial

from nerc.corpus import Corpus
from nerc.errors import UserError, import_extra
from nerc.formats.documents import Part
from nerc.formats.draft import Draft
from nerc.formats.notes import Notes, place
from nerc.formats.options import ReadOptions
from nerc.formats.sources import MAX_FILE_BYTES, Source


def parts(source: Source, options: ReadOptions, size: int | None) -> Iterator[Part]:
    data = source.binary()
    yield Part(partial(parse, data, source.name, options), len(data), 0)


def parse(data: bytes, source: str, options: ReadOptions, notes: Notes) -> Corpus:
    """Each document's entities or, if it has none, its span categoriser's group ``sc``."""
    spacy = import_extra("spacy", "spacy")
    notes.recognise("spaCy DocBin")
    try:
        if len(zlib.decompressobj().decompress(data, MAX_FILE_BYTES)) == MAX_FILE_BYTES:
            raise ValueError(f"it holds more than the limit of {MAX_FILE_BYTES >> 20:,} MiB")
        docs = list(spacy.tokens.DocBin().from_bytes(data).get_docs(spacy.vocab.Vocab()))
    except (ValueError, KeyError, TypeError, zlib.error) as error:
        raise UserError(f"{source} cannot be read as a spaCy DocBin ({error}).") from None
    draft = Draft(notes)
    for number, doc in enumerate(docs, 1):
        entities = doc.ents or doc.spans.get("sc", ())
        spans = [(span.start_char, span.end_char, span.label_, None) for span in entities]
        draft.add(doc.text, spans if options.annotations else None, source, -number)
        others = sum(len(group) for group in doc.spans.values() if group is not entities)
        notes.add("other_annotations", [place(source, -number)], others)
    return draft.finish()
