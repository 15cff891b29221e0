"""Gathering the evidence for the gate: predictions of both models on documents that neither trained on.

The challenger's own cross-validation will not do. Its folds differ from the champion's, which adds noise,
and it would meet the champion, trained on all the old documents, with a fifth of them missing. So its
learner is fitted again for each of the champion's folds, and for each third of the new documents.
"""

import logging
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from prefect import task
from prefect.cache_policies import NO_CACHE

from nerc.arrays import Array, to_arrow, to_numpy
from nerc.corpus import Corpus, span_table
from nerc.errors import UserError
from nerc.evaluation.agreement import disagreements
from nerc.evaluation.folds import units
from nerc.evaluation.gate import TYPE_SUPPORT, Part, Verdict, decide
from nerc.evaluation.lineage import Lineage, Past, repeats, within
from nerc.evaluation.matching import labels_of
from nerc.evaluation.overlap import seen_names
from nerc.evaluation.scores import score
from nerc.features.features import Features
from nerc.models.model import Model, load
from nerc.tasks import store
from nerc.tasks.comparison import Trial
from nerc.tasks.digests import digest
from nerc.tasks.fitting import Fit, plan_folds
from nerc.tasks.inputs import ingest
from nerc.tasks.preparation import read_folds
from nerc.tasks.registry import run_files
from nerc.tasks.request import Request
from nerc.tasks.retraining import Plan, recorded_options

log = logging.getLogger(__name__)
NEW_FOLDS = 3
# For a champion that was trained without cross-validation.
OLD_FOLDS = 5


@dataclass(frozen=True)
class Contest:
    """The champion against a trial's best model. Train ``fits``, then ``judge``."""

    plan: Plan
    trial: Trial

    @cached_property
    def lineage(self) -> Lineage:
        past = Past.load(run_files(self.plan.champion.run_id, "training"))
        return Lineage(past, Corpus.load(self.trial.prepared.features))

    @cached_property
    def test(self) -> Corpus | None:
        return Corpus.load(self.trial.prepared.test) if self.trial.prepared.test else None

    @cached_property
    def champion(self) -> Model:
        return load(self.plan.champion.folder, self.plan.inputs.settings.base)

    @cached_property
    def new_documents_judge(self) -> bool:
        """A test set takes their place, except that it cannot show the gain from a type that it lacks."""
        added = set(self.lineage.corpus.labels) - set(labels_of(self.lineage.past.gold))
        return self.test is None or not added.issubset(self.test.labels)

    @cached_property
    def old_folds(self) -> Array:
        if self.lineage.past.out_of_fold is None:
            return self.lineage.split(self.lineage.known, OLD_FOLDS, self.plan.inputs.settings.seed)
        return self.lineage.past.folds_of(self.lineage.corpus)

    @cached_property
    def fits(self) -> dict[str, list[Fit]]:
        """The challenger's fits for the ``old`` and ``new`` documents, and any for the ``champion``."""
        lineage, best, features = self.lineage, self.trial.best, self.trial.prepared.features
        fits: dict[str, list[Fit]] = {"old": [], "new": [], "champion": []}
        # One fold alone would leave nothing of the old documents to train on.
        if self.old_folds.max() > 0:
            fits["old"] = self._plan(best, features, self.old_folds, lineage.old)
            if lineage.past.out_of_fold is None:
                known, former = lineage.originals, self._former_features()
                fits["champion"] = self._plan(
                    self.champion.name, former, self.old_folds[known], lineage.old[known]
                )
        if self.new_documents_judge and len(within(lineage.corpus.spans, lineage.new)):
            fold = lineage.split(~lineage.known, NEW_FOLDS, self.plan.inputs.settings.seed)
            fits["new"] = self._plan(best, features, fold, lineage.new)
        return fits

    def _plan(self, model: str, features: Path, fold: Array, scored: Array) -> list[Fit]:
        """A fit for each fold that has documents to score and leaves entities to learn from."""
        table = pa.table({"fold": to_arrow(fold.astype(np.int32))})
        stage = store.stage("folds", digest(fold.tolist()))
        folds = store.cached(stage, lambda draft: pq.write_table(table, draft / "documents.parquet"))
        span_folds = fold[to_numpy(Corpus.load(features).spans["doc"])]
        fits = plan_folds([model], features, self.plan.inputs.settings, folds, int(fold.max()) + 1)
        return [f for f in fits if (scored & (fold == f.fold)).any() and (span_folds != f.fold).any()]

    def _former_features(self) -> Path:
        """The champion's corpus as far as it is still here, to make up for its lack of cross-validation."""
        lineage, features = self.lineage, self.trial.prepared.features

        def make(draft: Path) -> None:
            loaded = Features.load(features)
            former = replace(loaded, corpus=loaded.corpus.with_spans(lineage.former_gold))
            former.take(np.flatnonzero(lineage.originals)).save(draft)

        return store.cached(store.stage("former", features, self.plan.champion.run_id), make)

    def _predicted(self, key: str) -> tuple[pa.Table, Array]:
        """The spans that these fits found in the corpus, and the documents that they covered."""
        known = np.flatnonzero(self.lineage.originals)
        tables, covered = [], np.zeros(len(self.lineage.corpus), np.bool_)
        for fit in self.fits[key]:
            rows = known if key == "champion" else np.arange(len(covered))
            covered[rows[read_folds(fit.folds or Path()) == fit.fold]] = True
            tables.append(_renumbered(fit.predictions(fit.models[0]), rows))
        return pa.concat_tables([span_table(), *tables]), covered

    def _part(self, name: str, docs: Array, *spans: pa.Table, corpus: Corpus | None = None) -> Part:
        gold, champion, challenger = (within(table, docs) for table in spans)
        return Part(name, gold, champion, challenger, units(corpus or self.lineage.corpus))

    def old_parts(self) -> tuple[Part, Part]:
        """The old documents by today's labels, and by the labels that the champion had."""
        lineage, past = self.lineage, self.lineage.past
        challenger, covered = self._predicted("old")
        if past.out_of_fold is None:
            champion, also = self._predicted("champion")
            covered &= also
        else:
            champion = past.moved_to(lineage.corpus, past.out_of_fold)
        docs, edited = lineage.old & covered, np.isin(np.arange(len(covered)), lineage.edited)
        current = self._part("old documents", docs, lineage.corpus.spans, champion, challenger)
        if not edited.any():
            return current, current
        if self.test is not None:  # It can tell a correction from a mistake, which the former labels cannot.
            return current, self._part(
                "unedited old documents", docs & ~edited, lineage.corpus.spans, champion, challenger
            )
        return current, self._part(
            "old documents as first labelled", docs, lineage.former_gold, champion, challenger
        )

    def new_part(self, champion: pa.Table) -> Part:
        challenger, covered = self._predicted("new")
        docs = self.lineage.new & covered
        return self._part("new documents", docs, self.lineage.corpus.spans, champion, challenger)

    def test_part(self, test: Corpus) -> Part:
        lineage = self.lineage
        seen = np.isin(test.fingerprints, lineage.past.fingerprints) | repeats(test, lineage.corpus)
        seen |= np.isin(test.fingerprints, lineage.corpus.fingerprints)
        if seen.any():
            log.warning(
                "%d of the %d test documents were trained on, and do not count.", seen.sum(), len(seen)
            )
        raw = Corpus.load(self.plan.inputs.test or Path())
        challenger = self.trial.results[self.trial.best].predictions("test")
        return self._part("the test set", ~seen, test.spans, self.champion.find(raw), challenger, corpus=test)

    def dropped_parts(self) -> list[Part]:
        """If most of the champion's corpus was left out of this one: that text, from where it used to be."""
        lineage, past = self.lineage, self.lineage.past
        if 2 * lineage.dropped <= len(past.gold) or past.out_of_fold is None:
            return []
        former = Request.from_options(**recorded_options(self.plan.champion))
        try:
            corpus = Corpus.load(ingest(former.paths, former.reading)[0])
            challenger = load(self.trial.model, self.plan.inputs.settings.base).find(corpus)
        except (UserError, OSError):
            return []  # The files are gone, and the gate will say if that leaves too little.
        docs = past.held_out(corpus) & ~np.isin(corpus.fingerprints, lineage.corpus.fingerprints)
        docs &= ~repeats(corpus, lineage.corpus)
        gold, champion = (past.moved_to(corpus, spans) for spans in (past.gold, past.out_of_fold))
        return [self._part("dropped old documents", docs, gold, champion, challenger, corpus=corpus)]

    def objections(self, old: Part, batch: Corpus, found: pa.Table) -> list[str]:
        """Types that are gone, and new labels that break with the old."""
        lineage, past = self.lineage, self.lineage.past
        lost = [
            f"The champion learned {label} from {counts.support:,} entities, and the corpus now has none."
            for label, counts in score(past.gold, span_table()).by_type.items()
            if counts.support >= TYPE_SUPPORT and label not in lineage.corpus.labels
        ]
        usual = (old.gold, old.champion) if past.out_of_fold is None else (past.gold, past.out_of_fold)
        known = seen_names(batch, found, lineage.corpus.with_spans(lineage.former_gold))
        return lost + (disagreements(batch, found, known, *usual)[:10] if len(found) else [])


@task(name="judge", cache_policy=NO_CACHE)
def judge(contest: Contest) -> Verdict:
    lineage = contest.lineage
    rows = np.flatnonzero(~lineage.known)
    batch = Corpus.load(contest.plan.inputs.corpus).take(rows)
    found = contest.champion.find(batch) if len(rows) else span_table()

    old, trusted = contest.old_parts()
    judges, guards = [old], [trusted, *contest.dropped_parts()]
    if contest.test is not None:
        judges = [contest.test_part(contest.test)]
        guards += judges
    judges.append(contest.new_part(_renumbered(found, rows)))

    changed = len(within(lineage.corpus.spans, lineage.new)) + len(lineage.edited) + lineage.dropped
    objections = contest.objections(trusted, batch, found)
    verdict = decide(judges, guards, changed if contest.plan.same_settings() else None, objections)
    if not verdict.promote and 2 * lineage.dropped > len(lineage.past.gold):
        hint = (
            "Most of the champion's documents are not in this corpus. To add to them, name the old files too."
        )
        return replace(verdict, reasons=[*verdict.reasons, hint])
    return verdict


def _renumbered(spans: pa.Table, rows: Array) -> pa.Table:
    """Spans over some rows of a corpus, as spans over the whole."""
    doc, start, end = (to_numpy(spans[name]) for name in ("doc", "start", "end"))
    return span_table(rows[doc], start, end, spans["label"])
