"""Solorio's experiments: a handcrafted tagger, and SVMs over its output, over word features, and both."""

from collections.abc import Mapping
from dataclasses import astuple

from nerc.evaluation.scores import Counts, score
from nerc.features.features import Features
from nerc.models.training import fit_models
from nerc.papers.measures import Bins
from nerc.papers.report import Report, Table, Tallies, f1, percent, published
from nerc.settings import Settings

BASELINE = "baseline"
FEATURES, BOTH, NEE = SVMS = ("solorio-features", "solorio-features-nee", "solorio-nee")
MODELS = (*SVMS, "solorio-bagged", "solorio-finder")

# By the part of the corpus that is scored: the title, and precision, recall, F1 and accuracy as printed.
_PUBLISHED = {
    "cv": (
        "Table 2. Cross-validation (the paper's figures are for its disaster corpus)",
        {
            BASELINE: (90.80, 66.2, 76.62, 62.10),
            FEATURES: (78.60, 89.95, 83.91, 73.38),
            BOTH: (87.02, 90.83, 88.88, 80.00),
            NEE: (88.30, 91.73, 89.96, 81.75),
        },
    ),
    "dev": (
        "Table 3. Development set (the paper's figures are for CoNLL-2002 Spanish)",
        {
            BASELINE: (77.4, 95.49, 85.48, 74.64),
            FEATURES: (67.00, 83.02, 74.12, 58.89),
            BOTH: (86.00, 92.27, 88.97, 80.14),
            NEE: (85.60, 91.31, 88.36, 79.15),
        },
    ),
    "test": (
        "Table 4. Test set (the paper's figures are for CoNLL-2002 Spanish)",
        {
            BASELINE: (70.50, 88.08, 78.33, 64.38),
            FEATURES: (71.60, 81.55, 76.23, 61.60),
            BOTH: (80.06, 87.40, 83.86, 72.21),
            NEE: (80.20, 86.57, 83.28, 71.35),
        },
    ),
}


def run(training: Features, scored: Mapping[str, Features], settings: Settings) -> Tallies:
    """Each system's counts on each scored part: ``cv``, ``dev`` or ``test``."""
    baseline, tallies = "rules" if "rules" in settings.base else "base", {}
    for model, predictor in fit_models([baseline, *MODELS], training, settings):
        name = BASELINE if model == baseline else model
        for part, features in scored.items():
            gold, spans = features.corpus.spans, predictor.predict(features)
            tallies[f"{part}/{name}/paper"] = list(astuple(Bins.of(gold, spans)))
            tallies[f"{part}/{name}/strict"] = list(astuple(score(gold, spans).total))
    return tallies


def report(tallies: Tallies) -> Report:
    """A table for each part that was scored."""
    parts = [part for part in _PUBLISHED if f"{part}/{BASELINE}/paper" in tallies]
    metrics = {
        f"{name}/{measure}": value
        for name, counts in tallies.items()
        for measure, value in (Bins if name.endswith("/paper") else Counts)(*counts).ratios().items()
    }
    notes = [
        "P, R, F1 and Acc are the paper's measure as we read it, since the paper defines none: a gold entity "
        "is correct if a prediction of its type overlaps it, wrong if only other types do, and otherwise "
        "missed. Strict F1 is end to end: exact span and type. Every system finds its own spans.",
        "The baseline is the base tagger alone. The improvement is that of the best of the three SVMs over "
        "it, divided by that SVM's figure, as in the paper.",
    ]

    def beats(better: str, worse: str) -> bool:
        return all(metrics[f"{p}/{better}/paper/f1"] > metrics[f"{p}/{worse}/paper/f1"] for p in parts)

    findings = {
        "stacking with features beats the baseline": beats(BOTH, BASELINE),
        "stacking with features beats the features alone": beats(BOTH, FEATURES),
        "the base's output alone beats the baseline": beats(NEE, BASELINE),
        "the base's output alone beats the features alone": beats(NEE, FEATURES),
    }
    return Report([_table(tallies, part) for part in parts], notes, findings, metrics)


def _table(tallies: Tallies, part: str) -> Table:
    title, theirs = _PUBLISHED[part]
    measures = ["P", "R", "F1", "Acc"]
    ours = {n: list(Bins(*tallies[f"{part}/{n}/paper"]).ratios().values()) for n in (BASELINE, *MODELS)}
    rows = [["System", *measures, *(f"Paper {measure}" for measure in measures), "Strict F1"]]
    for name, figures in ours.items():
        strict = f1(tallies, f"{part}/{name}/strict")
        rows.append([name, *percent(*figures), *published(theirs.get(name), 4), *percent(strict)])

    def improvement(figures: Mapping) -> list[str]:
        best = max((figures[name] for name in SVMS), key=lambda row: row[2])
        return percent(*((new - old) / new if new else 0.0 for new, old in zip(best, figures[BASELINE])))

    return Table(title, [*rows, ["% of improvement", *improvement(ours), *improvement(theirs), "-"]])
