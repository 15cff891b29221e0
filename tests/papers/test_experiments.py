from dataclasses import replace

import numpy as np
import pytest

import nerc
from nerc import UserError
from nerc.corpus import span_table
from nerc.evaluation.folds import assign_folds
from nerc.features.frontend import Frontend
from nerc.models.catalog import make_learner
from nerc.papers import petasis, solorio
from nerc.papers.measures import Bins
from nerc.papers.report import pooled
from nerc.sample import sample_path
from nerc.settings import Settings
from nerc.tasks.papers import plan

SETTINGS = Settings(lang="en")


@pytest.fixture(scope="module")
def features():
    corpus = nerc.read(sample_path("en"))
    return Frontend.build(corpus, SETTINGS)(corpus)


def test_each_gold_entity_falls_in_one_bin_and_spurious_ones_cost_nothing():
    gold = span_table([0] * 4, [0, 10, 20, 30], [8, 18, 28, 38], list("AABB"))
    predicted = span_table([0] * 5, [0, 10, 14, 22, 50], [8, 12, 16, 24, 55], list("ABAAB"))
    assert Bins.of(gold, predicted) == Bins(correct=2, wrong=1, missed=1)


def test_the_counts_behind_solorios_table_3_give_its_figures():
    counts = {
        "baseline": [3459, 1012, 163],
        "solorio-features": [2729, 1347, 558],
        "solorio-features-nee": [3714, 609, 311],
        "solorio-nee": [3668, 617, 349],
    }
    tallies = {
        f"dev/{name}/{measure}": counts.get(name, [1, 1, 1])
        for name in ("baseline", *solorio.MODELS)
        for measure in ("paper", "strict")
    }
    report = solorio.report(tallies)
    [table] = report.tables
    for row in (*table.rows[1:5], table.rows[-1]):
        assert list(map(float, row[1:5])) == pytest.approx(list(map(float, row[5:9])), abs=0.1)
    assert all(report.findings.values())


def test_solorios_systems_never_see_the_gold_spans_of_the_scored_text(features):
    training, scored = features.take(range(30)), features.take(range(30, 40))
    fewer = replace(scored, corpus=scored.corpus.with_spans(scored.corpus.spans[::2]))
    tallies = solorio.run(training, {"dev": scored, "test": fewer}, SETTINGS)
    for name in ("baseline", *solorio.MODELS):
        assert sum(tallies[f"dev/{name}/paper"]) == len(scored.corpus.spans)
        assert sum(tallies[f"dev/{name}/strict"][:2]) == sum(tallies[f"test/{name}/strict"][:2]) > 0


def test_petasis_scores_every_candidate_once_and_every_entity_strictly(features):
    fold = assign_folds(features.corpus, 2)
    results = [petasis.run_fold(features, SETTINGS, fold, k) for k in range(2)]
    tallies, labels = pooled(counts for counts, _ in results), features.corpus.spans["label"].to_pylist()
    for kind, label in zip(petasis.TYPES, ("PER", "ORG")):
        support = {name: tp + fn for name, (tp, _, fn) in tallies.items() if name.endswith(kind)}
        assert {n for name, n in support.items() if "/strict/" in name} == {labels.count(label)}
        assert {n for name, n in support.items() if "/candidates/" in name} == {tallies[f"finder/{kind}"][0]}
    report = petasis.report(tallies)
    assert report.metrics["petasis-mlp/candidates/person/f1"] > 0.7
    assert (
        "| petasis-mlp | person |" in report.markdown() and "| 90.61 | 94.73 | 92.62 |" in report.markdown()
    )
    assert "THEN person  (support" in results[0][1]["petasis-tree"]


def test_the_papers_own_folds_hide_the_labels_of_held_out_phrases(features):
    held = np.arange(len(features.corpus.tokens)) % 3 == 0
    spans = features.corpus.spans
    without = features.corpus.with_spans(spans.filter(~held[features.corpus.token_ranges(spans)[0]]))
    first, second = (
        make_learner("petasis-tree", SETTINGS).fit(part, held).predictor_.predict(features)
        for part in (features, replace(features, corpus=without))
    )
    assert len(first) and first.equals(second)


def test_persons_and_organisations_are_found_under_their_usual_names():
    assert petasis.types_in(["LOC", "ORGpart", "ORG", "PERCENT", "PERSON"]) == ["PERSON", "ORG"]
    with pytest.raises(UserError, match="It has: ORG, PERCENT"):
        petasis.types_in(["ORG", "PERCENT"])


def test_the_shared_tasks_files_are_found_unless_folds_are_asked_for(tmp_path):
    for name in ("train", "testa", "testb"):
        (tmp_path / f"esp.{name}").touch()
    for corpus in (tmp_path, tmp_path / "esp.train"):
        request, held_out = plan("solorio", str(corpus))
        assert (request.corpus, request.folds) == ([str(tmp_path / "esp.train")], 0)
        assert held_out == {"dev": str(tmp_path / "esp.testa"), "test": str(tmp_path / "esp.testb")}
    assert plan("solorio", str(tmp_path), folds=3)[1] == {}
    assert plan("solorio", str(tmp_path / "esp.testa"))[0].folds == 10


@pytest.mark.parametrize(
    ("paper", "options", "message"),
    [
        ("other", {}, "petasis and solorio"),
        ("petasis", {"test": "b"}, "cross-validation alone"),
        ("solorio", {"folds": 0}, "nothing to score"),
    ],
)
def test_a_bad_request_gets_a_message(paper, options, message):
    with pytest.raises(UserError, match=message):
        plan(paper, "a", **options)
