"""The experiments of Petasis et al.: persons, organisations and other noun phrases, in ten folds."""

import re
from dataclasses import astuple, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, strings, to_arrow, to_numpy
from nerc.corpus import outermost
from nerc.errors import UserError
from nerc.evaluation.scores import Counts, score
from nerc.features.features import Features
from nerc.learners.phrases.phrases import Phrases, gold_classes
from nerc.models.catalog import make_learner
from nerc.papers.measures import on_candidates
from nerc.papers.report import Report, Table, Tallies, f1, percent, published
from nerc.settings import Settings

TYPES = ("person", "organisation")
_NAMES = ("per|pers|persons?|personas?", "org|organi[sz]ations?|organizaci[oó]n")
TREE, NETWORK = LEARNERS = ("petasis-tree", "petasis-mlp")
MODELS = (*LEARNERS, "knn", "cn2", *(f"{name}-two-stage" for name in LEARNERS))
_PLAIN, _DEALT = "-plain", "-by-phrase"  # variants of the learners, which are no models of their own

# Recall and precision, by system and type.
_TABLE_1 = {"rules": ((84.97, 92.50), (69.25, 83.42))}
_TABLE_2 = {TREE: ((90.40, 93.23), (87.85, 80.43)), NETWORK: ((90.61, 94.73), (86.21, 83.33))}
_TABLE_3 = {TREE: ((94.31, 91.26),), NETWORK: ((96.14, 97.40),)}
_TABLE_4 = {TREE: ((91.70, 96.43), (97.48, 93.54)), NETWORK: ((95.17, 97.62), (97.81, 95.12))}


def types_in(labels: list[str]) -> list[str]:
    """What a corpus calls persons and organisations."""
    found = [[label for label in labels if re.fullmatch(name, label, re.I)] for name in _NAMES]
    if not all(found):
        raise UserError(
            "Petasis et al. classify persons and organisations, so the corpus needs types such as PER and "
            f"ORG. It has: {', '.join(labels)}."
        )
    return [names[0] for names in found]


def three_classes(features: Features) -> Features:
    """The features with no entities but persons and organisations, named as in ``TYPES``."""
    spans = outermost(features.corpus.spans)
    kinds = pc.index_in(spans["label"], strings(types_in(features.corpus.labels)).cast(pa.string()))
    label = strings(TYPES).cast(pa.string()).take(kinds)
    spans = spans.set_column(spans.column_names.index("label"), "label", label).filter(pc.is_valid(kinds))
    return replace(features, corpus=features.corpus.with_spans(spans))


def run_fold(features: Features, settings: Settings, fold: Array, k: int) -> tuple[Tallies, dict[str, str]]:
    """Every experiment's counts on fold ``k``, and the rules of the classifiers that have any."""
    features = three_classes(features)
    training, scored = (features.take(np.flatnonzero(part)) for part in (fold != k, fold == k))
    if len(training.corpus.labels) < len(TYPES):
        raise UserError("Persons and organisations must each occur in more than one fold of the corpus.")

    def learner(name: str) -> Any:
        return make_learner(name, settings)

    taggers = {name: learner(name).fit(training).predictor_ for name in MODELS}
    for name in LEARNERS:
        plain = learner(name).set_params(harvest=False, stacked=False)
        taggers[name + _PLAIN] = plain.fit(training).predictor_
    tallies: Tallies = {}
    for name, tagger in taggers.items():
        phrases, chances, accepted = tagger.decide(scored)
        gold, guess = _gold(scored, phrases), _likeliest(chances)
        tallies |= _on_candidates(name, gold, guess * accepted) | _strict(
            name, scored, tagger.predict(scored)
        )
        tallies |= _on_candidates(f"{name}/typing", gold[gold > 0], guess[gold > 0])

    spans = learner("rules").fit(training).predictor_.predict(scored)
    listed = _gold(replace(scored, corpus=scored.corpus.with_spans(spans)), phrases)
    tallies |= _on_candidates("rules", gold, listed) | _strict("rules", scored, spans)
    for code, kind in enumerate(TYPES, 1):
        among, support = int(np.sum(gold == code)), Counts(*tallies[f"rules/strict/{kind}"]).support
        tallies[f"finder/{kind}"] = [among, 0, support - among]

    # The paper's folds. A phrase goes with its first token.
    dealt = np.random.default_rng(settings.seed).integers(fold.max() + 1, size=len(features.corpus.tokens))
    for name in LEARNERS:
        phrases, chances, accepted = learner(name).fit(features, dealt == k).predictor_.decide(features)
        held = dealt[phrases.first] == k
        guess = _likeliest(chances) * accepted
        tallies |= _on_candidates(name + _DEALT, _gold(features, phrases)[held], guess[held])
    return tallies, {name: text for name, tagger in taggers.items() if (text := tagger.readable())}


def _gold(features: Features, phrases: Phrases) -> Array:
    """Each phrase's place in ``TYPES``, counted from 1; 0 for no entity."""
    places = [0, *(1 + TYPES.index(label) for label in features.corpus.labels)]
    return np.array(places)[gold_classes(features.corpus, phrases)]


def _likeliest(chances: Array) -> Array:
    return np.array([1 + TYPES.index(label) for label in sorted(TYPES)])[chances[:, 1:].argmax(axis=1)]


def _on_candidates(name: str, gold: Array, guess: Array) -> Tallies:
    classes = {kind: (gold == code, guess == code) for code, kind in enumerate(TYPES, 1)}
    return {
        f"{name}/candidates/{kind}": list(astuple(on_candidates(*pair)))
        for kind, pair in (classes | {"entity": (gold > 0, guess > 0)}).items()
    }


def _strict(name: str, scored: Features, spans: pa.Table) -> Tallies:
    def untyped(table: pa.Table) -> pa.Table:
        label = strings(["entity"]).cast(pa.string()).take(to_arrow(0 * to_numpy(table["doc"])))
        return table.set_column(table.column_names.index("label"), "label", label)

    gold = scored.corpus.spans
    counts = (score(gold, spans) + score(untyped(gold), untyped(spans))).by_type
    return {f"{name}/strict/{kind}": list(astuple(counts.get(kind, Counts()))) for kind in (*TYPES, "entity")}


def report(tallies: Tallies) -> Report:
    """The tables, from the counts of all folds."""

    def table(title: str, names: Any, paper: dict[str, Any], ours: str, kinds: Any = TYPES) -> Table:
        """``ours`` names a system's counts, with {} for the system."""
        rows = [["System", "Type", "R", "P", "F1", "Paper R", "Paper P", "Paper F1", "Strict F1"]]
        for name in names:
            for at, kind in enumerate(kinds):
                key = f"{ours.format(name)}/{kind}"
                counts, strict = Counts(*tallies[key]), f"{key.partition('/')[0]}/strict/{kind}"
                theirs = None
                if name in paper:
                    recall, precision = paper[name][at]
                    theirs = recall, precision, 2 * recall * precision / (recall + precision)
                rows.append([name, kind, *percent(counts.recall, counts.precision, counts.f1)])
                rows[-1] += published(theirs, 3) + (
                    percent(f1(tallies, strict)) if strict in tallies else ["-"]
                )
        return Table(title, rows, names=2)

    recalls = {kind: Counts(*tallies[f"finder/{kind}"]) for kind in TYPES}
    recalls["both"] = sum(recalls.values(), Counts())
    compared = ("rules", *LEARNERS, "knn", "cn2")
    tables = [
        table("Table 1. The handcrafted rules, on all entities", ["rules"], _TABLE_1, "{}/strict"),
        table("Table 2. Three classes", compared, _TABLE_2, "{}/candidates"),
        table("Table 2 with the handcrafted lists alone", LEARNERS, _TABLE_2, "{}" + _PLAIN + "/candidates"),
        table(
            "Table 2 with phrases dealt to the folds singly, as in the paper (optimistic)",
            LEARNERS,
            _TABLE_2,
            "{}" + _DEALT + "/candidates",
        ),
        table("Table 3. Entity or not", LEARNERS, _TABLE_3, "{}-two-stage/candidates", ["entity"]),
        table("Table 4. Person or organisation", LEARNERS, _TABLE_4, "{}-two-stage/typing/candidates"),
        Table(
            "Candidate recall",
            [["Type", "Entities", "Recall"]]
            + [[kind, f"{counts.support:,}", *percent(counts.recall)] for kind, counts in recalls.items()],
        ),
    ]
    notes = [
        "R, P and F1 are the paper's measure. From Table 2 on it scores candidate noun phrases only, and in "
        "Table 4 only those that are entities. Strict F1 is end to end: exact spans, against all entities.",
        "Folds keep documents whole unless a table says otherwise. The paper's figures are for MUC-6.",
    ]
    metrics = {
        f"{name}/{measure}": value
        for name, counts in tallies.items()
        if not name.startswith("finder/")
        for measure, value in Counts(*counts).ratios().items()
    }
    metrics |= {f"candidate_recall/{kind}": counts.recall for kind, counts in recalls.items()}
    return Report(tables, notes, _findings(tallies), metrics)


def _findings(tallies: Tallies) -> dict[str, bool]:
    def beats(better: str, worse: str, kinds: Any = TYPES) -> bool:
        return all(
            f1(tallies, f"{better}/candidates/{k}") > f1(tallies, f"{worse}/candidates/{k}") for k in kinds
        )

    return {
        "both learners beat the rules": all(beats(name, "rules") for name in LEARNERS),
        "they do so with the handcrafted lists alone": all(beats(n + _PLAIN, "rules") for n in LEARNERS),
        "the network beats the tree on three classes": beats(NETWORK, TREE),
        "the network beats the tree at telling entities from other phrases": beats(
            f"{NETWORK}-two-stage", f"{TREE}-two-stage", ["entity"]
        ),
        "the network beats the tree at telling persons from organisations": beats(
            f"{NETWORK}-two-stage/typing", f"{TREE}-two-stage/typing"
        ),
        "persons are easier than organisations": all(
            f1(tallies, f"{name}/candidates/person") > f1(tallies, f"{name}/candidates/organisation")
            for name in ("rules", *LEARNERS)
        ),
    }
