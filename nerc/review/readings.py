"""How likely each way of labelling a phrase is, judged without the phrase's own label.

A *site* is a range of tokens that is annotated, or that the tagger finds plausible. Three things speak about
it: the tagger's out-of-fold probabilities, a classifier of whole phrases, and the labels on the same words
elsewhere. Folds hide a name's other mentions in its own story from the tagger, and those are the best
witnesses against a slip. How much each counts is fitted to the corpus at hand.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nerc.arrays import Array, ranges
from nerc.corpus import Corpus
from nerc.corpus.tags import BEGIN, END, INSIDE, SINGLE
from nerc.features.features import Features
from nerc.hashing import numbered
from nerc.learners.logistic import fit_correction, sigmoid
from nerc.review.phrases import cross_predict, phrase_keys, phrase_matrix, phrase_vectors, token_keys

UNMARKED, OVERLAPPED = -1, -2
_PLAUSIBLE = 0.02
_LONGEST = 30


class Sites(NamedTuple):
    """Token ranges in order, with the chance of each reading.

    Attributes
    ----------
    given : ndarray
        The annotated type, ``UNMARKED``, or ``OVERLAPPED`` by an entity with other edges.
    entity, nothing : ndarray
        The chances that exactly this range is an entity, and that no part of it is in one.
    types : ndarray of shape (sites, types)
        The chance of each type, if it is an entity.
    """

    first: Array
    stop: Array
    given: Array
    entity: Array
    nothing: Array
    types: Array


def weigh_readings(
    features: Features, probabilities: Array, gold: tuple[Array, Array, Array], seed: int
) -> Sites:
    """The sites, for out-of-fold tag probabilities and the first token, stop and type of each gold span."""
    corpus = features.corpus
    plausible, annotated = _plausible(corpus, probabilities), gold[0] << 32 | gold[1]
    places = np.union1d(plausible, annotated)
    first, stop = places >> 32, places & 0xFFFFFFFF
    covered = np.append(0, np.cumsum(_marked_tokens(corpus)))
    given = np.where(covered[stop] > covered[first], OVERLAPPED, UNMARKED)
    given[np.searchsorted(places, annotated)] = gold[2]

    tagger, keys = _span_probabilities(probabilities, first, stop), phrase_keys(features, first, stop)
    indicators = phrase_matrix(features, first, stop, keys, gold)
    # Sites that are here only for their label would teach that unlikely ranges are entities.
    unbiased, everyone, labelled = np.isin(places, plausible), np.ones(len(places), np.bool_), given >= 0
    by_extent = _log_odds(cross_predict(indicators, labelled * 1, 2, unbiased, seed)[:, 1:])

    def chance_of(marked: Array, by_tagger: Array) -> Array:
        evidence = [_log_odds(by_tagger[:, None]), by_extent, *_votes(marked[:, None], keys, everyone)]
        return _combined(evidence, marked[:, None], unbiased)[:, 0]

    entity = chance_of(labelled, tagger[:, 1:].sum(axis=1))
    nothing = chance_of(given == UNMARKED, tagger[:, 0])

    marked = given[:, None] == np.arange(len(corpus.labels))
    by_tagger = (tagger[:, 1:] + 1e-12) / (tagger[:, 1:] + 1e-12).sum(axis=1, keepdims=True)
    by_phrase = [
        _log_odds(cross_predict(X, given, len(corpus.labels), labelled, seed), doubt)
        for X, doubt in ((indicators, 1e-6), (phrase_vectors(features, first, stop), 1e-3))
    ]
    evidence = [*by_phrase, _log_odds(by_tagger, 3e-3), *_votes(marked, keys, labelled)]
    evidence += _confusions(_combined(evidence, marked, labelled), marked)
    return Sites(first, stop, given, entity, nothing, _combined(evidence, marked, labelled))


def token_chances(features: Features, probabilities: Array) -> Array:
    """The chance that each token is in an entity, given the tagger and the marks on its word elsewhere.

    Sites cannot say this of a mark on a plain word, as few of them are that unlikely.
    """
    marked, everyone = _marked_tokens(features.corpus)[:, None], np.ones(len(probabilities), np.bool_)
    by_tagger = _log_odds(probabilities[:, 1:].sum(axis=1, keepdims=True))
    return _combined([by_tagger, *_votes(marked, token_keys(features), everyone)], marked, everyone)[:, 0]


def _marked_tokens(corpus: Corpus) -> Array:
    marked = np.zeros(len(corpus.tokens), np.bool_)
    marked[ranges(*corpus.token_ranges(corpus.spans))] = True
    return marked


def _plausible(corpus: Corpus, probabilities: Array) -> Array:
    """``first << 32 | stop`` for the ranges whose every tag is likely enough for one type."""
    likely = {role: probabilities[:, role::4] >= _PLAUSIBLE for role in (BEGIN, INSIDE, END, SINGLE)}
    opens_sentence = np.zeros(len(probabilities) + 1, np.bool_)
    opens_sentence[corpus.sentence_edges] = True
    single = np.flatnonzero(likely[SINGLE].any(axis=1))
    keys = [single << 32 | single + 1]
    first, types = np.nonzero(likely[BEGIN])
    last = first
    for _ in range(_LONGEST):
        going = ~opens_sentence[last + 1]
        first, last, types = first[going], last[going] + 1, types[going]
        keys.append((first << 32 | last + 1)[likely[END][last, types]])
        inside = likely[INSIDE][last, types]
        first, last, types = first[inside], last[inside], types[inside]
    return np.unique(np.concatenate(keys))


def _span_probabilities(probabilities: Array, first: Array, stop: Array) -> Array:
    """A reading is about as likely as its least likely tag, since its tags stand or fall together."""
    tokens, lengths = ranges(first, stop), stop - first
    opens, closes = tokens == np.repeat(first, lengths), tokens == np.repeat(stop - 1, lengths)
    role = np.array([[INSIDE, END], [BEGIN, SINGLE]])[opens * 1, closes * 1]
    tags = np.column_stack([0 * role, role[:, None] + np.arange(0, probabilities.shape[1] - 1, 4)])
    return np.minimum.reduceat(probabilities[tokens[:, None], tags], np.cumsum(lengths) - lengths).astype(
        float
    )


def _log_odds(chances: Array, doubt: float = 1e-6) -> Array:
    return np.log((chances + doubt) / (np.maximum(1 - chances, 0) + doubt))


def _votes(marked: Array, keys: Iterable[Array], witnesses: Array) -> Iterator[Array]:
    """For each key and cell of ``marked``: the other witnesses with that key that agree, and disagree."""
    votes = marked & witnesses[:, None]
    for key in keys:
        groups = numbered(key)[1]
        agreeing = np.column_stack([np.bincount(groups, column)[groups] for column in votes.T]) - votes
        others = np.bincount(groups, witnesses)[groups] - witnesses
        yield from (np.log1p(count, dtype=np.float32) for count in (agreeing, others[:, None] - agreeing))


def _confusions(chances: Array, marked: Array) -> list[Array]:
    """How often other phrases that read as this one's likeliest type bear each type.

    Some types are hard to tell apart, like a city and its team, so the other one is less of a surprise.
    """
    likeliest = chances.argmax(axis=1)[:, None] == np.arange(marked.shape[1])
    counts = likeliest @ (likeliest.T @ marked.astype(float)) - marked
    return [np.log((counts + 0.5) / (counts.sum(axis=1, keepdims=True) + 1)), likeliest]


def _combined(evidence: list[Array], marked: Array, fitted: Array) -> Array:
    """The chance of each cell of ``marked``, by a logistic regression over the rows in ``fitted``.

    The first piece of evidence is log odds, which stand where there is too little to learn from.
    """
    columns = np.stack([*evidence, np.ones(marked.shape)], axis=-1, dtype=np.float32)
    weights = fit_correction(columns[fitted].reshape(-1, columns.shape[-1]), marked[fitted].ravel())
    return np.maximum(sigmoid(columns @ weights), 1e-9)
