"""How much of the scored text, and which of its names, a model has already met in training."""

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_numpy
from nerc.corpus import Corpus
from nerc.hashing import hash_strings


def sentence_hashes(corpus: Corpus) -> Array:
    """A uint64 per sentence, equal for sentences of the same words."""
    edges = corpus.sentence_edges
    if not len(corpus.tokens):
        return np.empty(0, np.uint64)
    position = np.arange(edges[-1]) - np.repeat(edges[:-1], np.diff(edges))
    mixed = (hash_strings(corpus.vocabulary)[corpus.word_ids] + position.astype(np.uint64)) * np.uint64(
        0xBF58476D1CE4E5B9
    )
    return np.add.reduceat(mixed ^ (mixed >> np.uint64(31)), edges[:-1])


def seen_share(scored: Corpus, training: Corpus) -> float:
    """The share of the scored tokens whose whole sentence also occurs in training."""
    return _token_share(scored, np.isin(sentence_hashes(scored), sentence_hashes(training)))


def seen_share_across_folds(corpus: Corpus, fold: Array) -> float:
    """``seen_share`` for cross-validation, given each document's fold."""
    sentence_fold = fold[to_numpy(corpus.tokens["doc"])[corpus.sentence_edges[:-1]]]
    return _token_share(corpus, _in_another_fold(sentence_hashes(corpus), sentence_fold))


def seen_names(scored: Corpus, spans: pa.Table, training: Corpus) -> Array:
    """For each of these spans of the scored corpus, whether its text is that of an entity in training."""
    return np.isin(hash_strings(scored.span_texts(spans)), hash_strings(training.span_texts(training.spans)))


def seen_names_across_folds(corpus: Corpus, spans: pa.Table, fold: Array) -> Array:
    """``seen_names`` for cross-validation: whether the text is that of a gold entity in another fold."""
    names, known = (hash_strings(corpus.span_texts(table)) for table in (spans, corpus.spans))
    span_fold, known_fold = (fold[to_numpy(table["doc"])] for table in (spans, corpus.spans))
    seen = np.zeros(len(spans), np.bool_)
    for held_out in np.unique(span_fold):
        seen[span_fold == held_out] = np.isin(names[span_fold == held_out], known[known_fold != held_out])
    return seen


def _in_another_fold(keys: Array, fold: Array) -> Array:
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return np.isin(group, group[fold != fold[first][group]])


def _token_share(corpus: Corpus, chosen: Array) -> float:
    return float(np.diff(corpus.sentence_edges)[chosen].sum() / max(len(corpus.tokens), 1))
