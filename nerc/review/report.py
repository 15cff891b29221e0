"""The report of a training run: one HTML page that needs nothing outside itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_arrow, to_numpy
from nerc.corpus import Corpus, span_table
from nerc.evaluation import overlap
from nerc.evaluation.bootstrap import Difference, paired_bootstrap
from nerc.evaluation.folds import units
from nerc.evaluation.matching import hits
from nerc.evaluation.scores import Counts, score
from nerc.review import charts, examples
from nerc.review.templates import template

ERRORS_PER_KIND = 150
CHANGES_PER_KIND = 40
_THRESHOLDS = [step / 100 for step in range(100)]
_LISTED_THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class Scored:
    """A labelled corpus, and each model's predictions for it from training that did not see it."""

    corpus: Corpus
    predictions: Mapping[str, pa.Table]


@dataclass(frozen=True)
class Training:
    """What a report is made from.

    Attributes
    ----------
    name, best : str
        The registered name, and the chosen model.
    corpus : Corpus
        The training corpus.
    out_of_fold : mapping of model to span table
        Empty without cross-validation.
    fold : ndarray or None
        Each document's fold.
    base : str or None
        The model among the predictions that is the base tagger alone.
    explanations : mapping of model to the result of ``explain``
    curve : sequence of (training tokens, span table)
        The best model's out-of-fold predictions from ever more data, short of all of it.
    """

    name: str
    best: str
    corpus: Corpus
    out_of_fold: Mapping[str, pa.Table] = field(default_factory=dict)
    fold: Array | None = None
    test: Scored | None = None
    base: str | None = None
    explanations: Mapping[str, dict[str, Any]] = field(default_factory=dict)
    curve: Sequence[tuple[float, pa.Table]] = ()
    warnings: Sequence[str] = ()


def training_report(run: Training) -> str:
    """The page. Its details come from cross-validation, so reading them does not wear out the test set."""
    validated = Scored(run.corpus, run.out_of_fold) if run.out_of_fold else None
    scored = validated or run.test
    values: dict[str, Any] = {"run": run, "scored": scored, "validated": validated is not None}
    values["explanations"] = sorted(run.explanations.items(), key=lambda entry: entry[0] != run.best)
    if scored is not None:
        values |= _verdict(run, scored) | _details(run, scored)
    return template("report.html").render(values)


def _verdict(run: Training, scored: Scored) -> dict[str, Any]:
    gold, unit, best = scored.corpus.spans, units(scored.corpus), scored.predictions[run.best]
    totals = {name: score(gold, spans).total for name, spans in scored.predictions.items()}
    ranking = sorted(totals, key=lambda name: (name != run.best, -totals[name].f1))

    def lead_over(spans: pa.Table) -> Difference:
        return paired_bootstrap(gold, best, spans, unit)

    tested = {}
    if run.test is not None:
        tested = {
            name: score(run.test.corpus.spans, spans).total for name, spans in run.test.predictions.items()
        }
    return {
        "totals": {name: totals[name] for name in ranking},
        "interval": lead_over(span_table()),
        "leads": {name: lead_over(scored.predictions[name]) for name in ranking[1:]},
        "runner_up": next(iter(ranking[1:]), None),
        "tested": tested,
        "folds": 0 if run.fold is None else int(run.fold.max()) + 1,
    }


def _details(run: Training, scored: Scored) -> dict[str, Any]:
    corpus, best = scored.corpus, scored.predictions[run.best]
    if run.out_of_fold and run.fold is not None:
        seen = [overlap.seen_names_across_folds(corpus, spans, run.fold) for spans in (corpus.spans, best)]
        repeated = overlap.seen_share_across_folds(corpus, run.fold)
    else:
        seen = [overlap.seen_names(corpus, spans, run.corpus) for spans in (corpus.spans, best)]
        repeated = overlap.seen_share(corpus, run.corpus)
    base = scored.predictions.get(run.base) if run.base and run.base != run.best else None
    thresholds = by_threshold(corpus.spans, best)
    return {
        "by_type": sorted(score(corpus.spans, best).by_type.items(), key=lambda entry: -entry[1].support),
        "base_by_type": None if base is None else score(corpus.spans, base).by_type,
        "familiarity": {
            name: score(
                corpus.spans.filter(to_arrow(seen[0] == flag)), best.filter(to_arrow(seen[1] == flag))
            ).total
            for name, flag in (("seen", True), ("unseen", False))
        },
        "repeated": repeated,
        "errors": examples.errors(corpus, best, ERRORS_PER_KIND),
        "changes": None if base is None else examples.changes(corpus, base, best, CHANGES_PER_KIND),
        "thresholds": {threshold: thresholds[threshold] for threshold in _LISTED_THRESHOLDS},
        "threshold_chart": charts.threshold_chart(thresholds),
        "curve": _curve(run, best) if run.curve else None,
    }


def by_threshold(gold: pa.Table, predicted: pa.Table) -> dict[float, Counts]:
    """The counts that ``--min-score`` would leave, for each hundredth."""
    right, scores = hits(gold, predicted)[1], to_numpy(predicted["score"])
    kept = [
        len(values) - np.searchsorted(np.sort(values), _THRESHOLDS)
        for values in (scores[right], scores[~right])
    ]
    return {t: Counts(tp, fp, len(gold) - tp) for t, tp, fp in zip(_THRESHOLDS, *(k.tolist() for k in kept))}


def _curve(run: Training, best: pa.Table) -> dict[str, Any]:
    assert run.fold is not None
    folds = int(run.fold.max()) + 1
    points = [*run.curve, (len(run.corpus.tokens) * (folds - 1) / folds, best)]
    f1 = [score(run.corpus.spans, spans).total.f1 for _, spans in points]
    return {
        "chart": charts.learning_chart([tokens for tokens, _ in points], f1),
        "last": paired_bootstrap(run.corpus.spans, best, points[-2][1], units(run.corpus)),
        "points": [(round(tokens), value) for (tokens, _), value in zip(points, f1)],
    }
