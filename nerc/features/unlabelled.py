"""Reading the user's unlabelled text, up to what training can use."""

import numpy as np

from nerc.corpus import Corpus, Tokenizer, span_table
from nerc.errors import UserError
from nerc.formats import ReadOptions, source_files
from nerc.formats.notes import Notes
from nerc.formats.reading import pieces

VECTOR_TOKENS = 10_000_000  # counted for word vectors
TAUGHT_TOKENS = 500_000  # labelled by the teacher, in every fold


def read_unlabelled(path: str, tokenizer: Tokenizer, limit: int) -> Corpus:
    """The first documents of any readable input, up to about ``limit`` tokens, without their labels."""
    parts, count = [], 0
    for piece in pieces(source_files(path), ReadOptions(annotations=False), 2**22):
        parts.append(piece.corpus(Notes()).with_spans(span_table()).tokenized(tokenizer))
        count += len(parts[-1].tokens)
        if count >= limit:
            break
    if not count:
        raise UserError(f"There is no text in {path}.")
    corpus = Corpus.concat(parts)
    return corpus.take(np.flatnonzero(corpus.document_edges[:-1] < limit))
