"""Where static word vectors come from: a text file, a spaCy pipeline, or counts over unlabelled text."""

import gzip
from itertools import chain, islice
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

from nerc.arrays import strings, to_arrow
from nerc.corpus import Corpus
from nerc.errors import UserError, import_extra
from nerc.features.vectors import WordVectors
from nerc.hashing import hash_strings

MOST_WORDS = 300_000  # such files list the commonest words first
_CONTEXT_WORDS = 3000
_LEARNED_WIDTH = 48


def read_vectors(spec: str) -> WordVectors:
    """The vectors in a word2vec, GloVe or fastText text file, or those of a spaCy pipeline."""
    if Path(spec).is_file():
        return _from_text(Path(spec))
    if not spec.startswith("spacy:") and not Path(spec).is_dir() and not spec.isidentifier():
        raise UserError(f"There is no vector file {spec}.")
    try:
        vocabulary = import_extra("spacy", "spacy").load(spec.removeprefix("spacy:")).vocab
    except OSError as error:
        raise UserError(f"{spec} is neither a vector file nor an installed spaCy pipeline.") from error
    rows = vocabulary.vectors.key2row
    if not rows:
        raise UserError(f"The spaCy pipeline {spec} has no table of word vectors. Try its md or lg version.")
    keys = hash_strings(strings([vocabulary.strings[key] for key in rows]))
    return WordVectors.reduce(
        "vector", keys, np.array(list(rows.values())), np.asarray(vocabulary.vectors.data)
    )


def _from_text(path: Path) -> WordVectors:
    words, rows = [], []
    with (gzip.open if path.suffix == ".gz" else open)(
        path, "rt", encoding="utf-8-sig", newline="\n"
    ) as file:
        number = 1
        try:
            first = file.readline()
            header = len(first.split()) == 2 and all(part.isdigit() for part in first.split())
            width = int(first.split()[1]) if header else len(first.split()) - 1
            for number, line in enumerate(islice(chain([first], file), header, MOST_WORDS), 1 + header):  # noqa: B007
                if line.strip():
                    word, *values = line.rstrip().replace("\t", " ").rsplit(" ", width)
                    if len(values) != width or width < 2:
                        raise ValueError(f"{max(width, 2)} numbers expected and {len(values)} found")
                    words.append(word)
                    rows.append(np.array(values, np.float32))
        except ValueError as error:
            raise UserError(
                f"{path}, line {number}: {error}. A vector file is UTF-8 text with a word and its "
                "numbers on each line, such as fastText's .vec; binary files are not read."
            ) from error
    if len(rows) < 2 or not np.isfinite(rows).all():
        raise UserError(f"{path} must hold two or more vectors, of finite numbers.")
    return WordVectors.reduce("vector", hash_strings(strings(words)), np.arange(len(words)), np.stack(rows))


@threadpool_limits.wrap(1)
def learn_vectors(corpus: Corpus) -> WordVectors | None:
    """Vectors from which common words stand at each side of a word, or None if there is too little text.

    They are the truncated SVD of positive pointwise mutual information, with a column per word and offset.
    """
    counts = np.bincount(corpus.word_ids, minlength=len(corpus.vocabulary))
    order = np.argsort(-counts, kind="stable")
    size = min(int((counts >= 3).sum()), MOST_WORDS)
    if size < 10 * _LEARNED_WIDTH:
        return None
    ranks = np.argsort(order).astype(np.int32)[corpus.word_ids]
    blocks = []
    for offset in (-2, -1, 1, 2):
        near = np.roll(ranks, -offset)
        used = (ranks < size) & (near < _CONTEXT_WORDS)
        pairs = (np.ones(used.sum(), np.float32), (ranks[used], near[used]))
        blocks.append(sparse.csr_array(pairs, shape=(size, _CONTEXT_WORDS)))
    table = sparse.hstack(blocks).tocoo()
    contexts = table.sum(axis=0) ** 0.75
    expected = table.sum(axis=1)[table.row] * contexts[table.col] / contexts.sum()
    table.data = np.maximum(np.log(table.data / expected), 0)
    left, strengths, _ = randomized_svd(table.tocsr(), _LEARNED_WIDTH, n_iter=3, random_state=0)
    keys = hash_strings(corpus.vocabulary.take(to_arrow(order[:size])))
    return WordVectors.reduce("text", keys, np.arange(size), left * np.sqrt(strengths))
