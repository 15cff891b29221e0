"""Finding likely annotation errors: places where a model that never saw the label firmly reads otherwise."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, ranges, to_arrow, to_numpy
from nerc.corpus import Corpus, outermost
from nerc.errors import UserError
from nerc.evaluation.folds import assign_folds, units
from nerc.evaluation.matching import label_codes, overlapping
from nerc.features.features import Features
from nerc.features.frontend import Frontend
from nerc.models.catalog import make_learner
from nerc.models.training import check_trainable, fit_models
from nerc.review.findings import KINDS
from nerc.review.readings import OVERLAPPED, UNMARKED, Sites, token_chances, weigh_readings
from nerc.review.sentences import by_sentence
from nerc.settings import Settings

log = logging.getLogger(__name__)
TYPE, MISSED, SPURIOUS, BOUNDARY = range(4)
MODELS = ("svm", "mlp", "ensemble")
_FURTHER = 0.3  # how much rarer a slip of the edges gets with each further token
_DOUBT = 5e-4  # no model can rule out an unusual name more firmly than this
_PLAIN_SHARE = 0.7  # of all tokens: those that are least like part of an entity


def audit(corpus: Corpus, model: str = "svm", folds: int = 5, **keywords: Any) -> pa.Table:
    """The likely annotation errors of a corpus, the likeliest first. The keywords are those of ``train``.

    Returns
    -------
    pyarrow.Table
        ``doc``, ``kind`` (one of ``KINDS``) and ``score``; the annotated ``start``, ``end`` and ``label``
        (for a missed entity, its extent and null); and ``suggested_start``, ``suggested_end`` and
        ``suggested`` (null for a spurious entity).
    """
    settings = Settings(**keywords)
    if model not in MODELS:
        raise UserError(f"The audit needs one of the models {', '.join(MODELS)}, not {model!r}.")
    if folds < 2:
        raise UserError(f"The audit needs 2 folds or more, not {folds}.")
    make_learner(model, settings)
    check_trainable(corpus, settings)
    frontend = Frontend.build(corpus, settings)
    features = frontend.extract(frontend.run_bases(corpus, training=True))
    return rank_errors(features, out_of_fold_probabilities(features, model, settings, folds), settings.seed)


def out_of_fold_probabilities(features: Features, model: str, settings: Settings, folds: int) -> Array:
    """Each token's probability of each BIOES tag, from a model that was trained on the other folds."""
    labels = features.corpus.labels
    if _labelled_units(features.corpus) < 4 * folds:  # a few long documents
        features = replace(features, corpus=by_sentence(features.corpus))
    corpus = features.corpus
    folds = min(folds, _labelled_units(corpus))
    if folds < 2:
        raise UserError(
            "The audit checks each label against the others, so it needs more labelled sentences."
        )
    fold = assign_folds(corpus, folds, settings.seed)
    result = np.zeros((len(corpus.tokens), 1 + 4 * len(labels)), np.float32)
    for k in range(folds):
        log.info("Training %s on fold %d", model, k + 1, extra={"progress": (k, folds)})
        held_out = np.flatnonzero(fold == k)
        predictor: Any = next(fit_models([model], features.take(np.flatnonzero(fold != k)), settings))[1]
        # A rare type may be missing from the training folds.
        tags = [0, *(4 * labels.index(label) + i for label in predictor.labels for i in (1, 2, 3, 4))]
        result[corpus.token_rows(held_out)[:, None], tags] = predictor.token_probabilities(
            features.take(held_out)
        )
    return result


def _labelled_units(corpus: Corpus) -> int:
    return len(np.unique(units(corpus)[to_numpy(corpus.spans["doc"])]))


def rank_errors(features: Features, probabilities: Array, seed: int = 0) -> pa.Table:
    """``audit``, from out-of-fold tag probabilities of shape (tokens, 1 + 4 * types).

    A finding sets the annotated reading against a likelier one. By Bayes' rule, the odds that the annotation
    is the mistake are the odds of that slip times the ratio of the two readings' chances.
    """
    corpus = features.corpus
    gold = _auditable(corpus)
    if not len(gold):
        raise UserError("The audit checks entities that lie within a sentence, and the corpus has none.")
    first, stop = corpus.token_ranges(gold)
    sites = weigh_readings(features, probabilities, (first, stop, label_codes(gold, corpus.labels)), seed)
    extents = corpus.spans_at(sites.first, sites.stop, corpus.vocabulary.take(0 * sites.first))
    of_tokens, lengths = token_chances(features, probabilities), stop - first
    anything = np.maximum.reduceat(of_tokens[ranges(first, stop)], np.cumsum(lengths) - lengths)
    kind, given, rival, ratio = _rivals(sites, extents, anything)
    odds = ratio * _slip_rates(sites, anything, of_tokens)[kind]

    order = np.argsort(-odds, kind="stable")
    order = order[ratio[order] > 1]
    low, high = (
        np.minimum(sites.first[given], sites.first[rival]),
        np.maximum(sites.stop[given], sites.stop[rival]),
    )
    kept = order[_first_at_each_place(low[order], high[order], len(probabilities))]
    kind, given, rival, odds = kind[kept], given[kept], rival[kept], odds[kept]

    names = pa.array([*corpus.labels, None], pa.string())
    label = np.where(kind == MISSED, len(corpus.labels), sites.given[given])
    suggested = np.where(kind == SPURIOUS, len(corpus.labels), sites.types[rival].argmax(axis=1))
    columns = {
        "doc": extents["doc"].take(given),
        "kind": pa.array(KINDS).take(kind),
        "score": odds / (1 + odds),
    }
    columns |= {"label": names.take(label), "suggested": names.take(suggested)}
    for edge in ("start", "end"):
        on_tokens = to_numpy(extents[edge])
        as_annotated = on_tokens.copy()
        as_annotated[sites.given >= 0] = to_numpy(gold[edge])
        columns[edge] = as_annotated[given]
        columns[f"suggested_{edge}"] = np.where(kind == BOUNDARY, on_tokens[rival], as_annotated[given])
    return pa.table(columns)


def _rivals(sites: Sites, extents: pa.Table, anything: Array) -> list[Array]:
    """Each challenge's kind, the annotation's site, the rival reading's site, and how much likelier that is.

    ``anything`` is the chance, for each annotated site, that some part of it is in an entity.
    """
    own, unmarked = np.flatnonzero(sites.given >= 0), np.flatnonzero(sites.given == UNMARKED)
    chance = sites.types[own, sites.given[own]]
    retyped = sites.types[own].argmax(axis=1) != sites.given[own]
    contested, nearby = overlapping(extents.take(own), extents)
    contested, nearby = (rows[own[contested] != nearby] for rows in (own[contested], nearby))
    moved = abs(sites.first[nearby] - sites.first[contested]) + abs(
        sites.stop[nearby] - sites.stop[contested]
    )
    challenges = (
        (TYPE, own, own, retyped * (1 - chance) / chance),
        (MISSED, unmarked, unmarked, sites.entity[unmarked] / sites.nothing[unmarked]),
        (SPURIOUS, own, own, (1 - anything) / anything),
        (
            BOUNDARY,
            contested,
            nearby,
            _FURTHER ** (moved - 1) * sites.entity[nearby] / (sites.entity[contested] + _DOUBT),
        ),
    )
    return [np.concatenate(parts) for parts in zip(*(np.broadcast_arrays(*entry) for entry in challenges))]


def _slip_rates(sites: Sites, anything: Array, of_tokens: Array) -> Array:
    """The chance of one particular slip of each kind, in this corpus.

    Slips strike easy and hard cases alike, so their rate shows among the easier half, where little else
    goes wrong. A corpus with many slips of one kind thus gets those listed first.
    """
    own = np.flatnonzero(sites.given >= 0)
    half = len(own) // 2
    clear_type = own[np.argsort(-sites.types[own].max(axis=1), kind="stable")[:half]]
    clear_entity = sites.given[np.argsort(-sites.entity, kind="stable")[:half]]
    retyped = np.sum(sites.types[clear_type].argmax(axis=1) != sites.given[clear_type])
    plain = np.quantile(of_tokens, _PLAIN_SHARE)
    slips = [
        retyped,
        np.sum(clear_entity == UNMARKED),
        np.sum(anything <= plain),
        np.sum(clear_entity == OVERLAPPED),
    ]
    # The occasions for each: every other type, every entity, every plain word, and each edge in or out.
    cases = half + 100
    occasions = [
        max(sites.types.shape[1] - 1, 1) * cases,
        cases,
        _PLAIN_SHARE * len(of_tokens) + 1000,
        4 * cases,
    ]
    return (np.array(slips) + 1) / occasions


def _auditable(corpus: Corpus) -> pa.Table:
    """The gold spans that a tagger could have found: outermost, on tokens of their own, in one sentence."""
    gold = outermost(corpus.spans)
    first, stop = corpus.token_ranges(gold)
    one_sentence = np.searchsorted(corpus.sentence_edges, first, "right") == np.searchsorted(
        corpus.sentence_edges, stop
    )
    return gold.filter(
        to_arrow(one_sentence & (stop > first) & (first >= np.append(0, stop[:-1])[: len(gold)]))
    )


def _first_at_each_place(first: Array, stop: Array, n_tokens: int) -> Array:
    """Which ranges touch no earlier one that is kept, so that one mistake is listed once."""
    taken, kept = np.zeros(n_tokens, np.bool_), np.zeros(len(first), np.bool_)
    for i, (low, high) in enumerate(zip(first.tolist(), stop.tolist())):
        if not taken[low:high].any():
            taken[low:high] = kept[i] = True
    return kept
