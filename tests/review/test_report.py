import re

import numpy as np
import pytest

from nerc.arrays import to_arrow
from nerc.corpus import Corpus, span_table
from nerc.evaluation.folds import assign_folds
from nerc.evaluation.scores import score
from nerc.review import examples
from nerc.review.curve import predict_fold
from nerc.review.explanation import explain, with_cluster_words
from nerc.review.report import Scored, Training, by_threshold, training_report

MARKUP = "</script><img src=x onerror=alert(1)>'\""


def table(*rows):
    return span_table(*zip(*rows)) if rows else span_table(score=())


def keeping(corpus, share, seed=0):
    """A random share of the gold spans, with random scores."""
    rng = np.random.default_rng(seed)
    spans = corpus.spans.select(["doc", "start", "end", "label"])
    return spans.append_column("score", to_arrow(rng.random(len(spans)))).filter(
        rng.random(len(spans)) < share
    )


def words(html, section):
    inside = re.search(rf'(?s)<section[^>]* id="{section}".*?</section>', html)[0]
    return " ".join(re.sub(r"<[^>]*>", "", inside).split())


def report(corpus, best="svm", curve=(), **predictions):
    fold = assign_folds(corpus, 5)
    return training_report(Training("news", best, corpus, predictions, fold, base="rules", curve=curve))


def marks(example):
    return {
        name: [piece.text for piece in pieces if piece.label] for name, pieces in example.versions.items()
    }


def test_the_verdict_tells_a_real_gain_from_chance(sample):
    svm, rules = keeping(sample, 0.9), keeping(sample, 0.5)
    verdict = words(report(sample, rules=rules, svm=svm, mlp=keeping(sample, 0.89, seed=1)), "verdict")
    f1, base = (100 * score(sample.spans, spans).total.f1 for spans in (svm, rules))
    assert verdict.startswith(f"The best model is svm, with F1 {f1:.1f} in 5-fold cross-validation")
    assert f"{f1 - base:.1f} points better than the base tagger" in verdict and "is real" in verdict
    assert re.search(r"runner-up, mlp \S+ \S+ cannot be told apart", verdict)
    assert "really is worse" in words(
        report(sample, rules=rules, svm=svm, mlp=keeping(sample, 0.7)), "verdict"
    )


def test_the_verdict_says_when_no_learner_beats_the_rules(sample):
    html = report(sample, best="rules", rules=keeping(sample, 0.8), svm=table())
    assert "No learner improves on the base tagger" in words(html, "verdict")


def test_a_run_without_folds_is_reported_from_its_test_set_or_not_at_all(sample):
    training, test = sample.take(range(30)), sample.take(range(25, 40))
    html = training_report(Training("news", "svm", training, test=Scored(test, {"svm": keeping(test, 1)})))
    assert "F1 100.0 on the test set" in words(html, "verdict")
    assert "also occurs in training" in words(html, "verdict")
    assert "not scored" in words(training_report(Training("news", "svm", training)), "verdict")


def test_a_model_that_finds_nothing_gets_a_report(sample):
    assert f"missed {len(sample.spans)}" in words(report(sample, svm=table()), "errors")


@pytest.mark.parametrize(("half", "answer"), [(0.6, "Yes."), (0.9, "Hardly.")])
def test_the_curve_says_whether_more_labels_would_help(sample, half, answer):
    curve = [(500, keeping(sample, 0.4)), (1000, keeping(sample, half))]
    assert f"help? {answer}" in words(report(sample, curve=curve, svm=keeping(sample, 0.9)), "curve")


def test_a_share_of_the_folds_never_holds_the_scored_text(sample, model):
    """The held-out documents alone have the type, so only a leak could find it."""
    held_out = np.arange(len(sample)) % 2 == 1
    labels = np.where(held_out[sample.spans["doc"].to_numpy()], "SECRET", "NAME")
    corpus = sample.with_spans(
        span_table(*(sample.spans[c].to_numpy() for c in ("doc", "start", "end")), labels)
    )
    features = model.frontend(corpus)
    (_, half), (spans, whole) = (predict_fold("svm", features, model.settings, held_out, s) for s in (0.5, 1))
    assert set(spans["label"].to_pylist()) == {"NAME"} and held_out[spans["doc"].to_numpy()].all()
    assert 0.5 <= half / whole < 0.6


def test_thresholds_give_the_scores_of_what_they_keep(sample, model):
    found = model.find(sample)
    for threshold in (0.0, 0.5, 0.9):
        expected = score(sample.spans, model.tag(sample, min_score=threshold)).total
        assert by_threshold(sample.spans, found)[threshold] == expected


def test_each_error_is_of_one_kind_and_shows_all_that_is_marked_there():
    gold = table((0, 0, 3, "A"), (1, 0, 3, "A"), (2, 0, 11, "A"), (3, 0, 3, "A"), (3, 8, 11, "A"))
    found = table((0, 8, 11, "A"), (1, 0, 3, "B"), (2, 0, 3, "A"), (2, 8, 11, "B"), (3, 0, 11, "A"))
    counts, listed = examples.errors(Corpus.from_texts(["Ana and Eva"] * 4, gold), found, 10)
    assert counts == {"missed": 1, "spurious": 1, "boundary": 2, "type": 1}
    boundaries = [marks(example) for example in listed if example.kind == "boundary"]
    assert {"gold": ["Ana and Eva"], "model": ["Ana", "Eva"]} in boundaries
    assert {"gold": ["Ana", "Eva"], "model": ["Ana and Eva"]} in boundaries


def test_a_sample_of_errors_has_the_rare_type():
    gold = table(*((doc, 0, 3, "RARE" if doc == 77 else "A") for doc in range(200)))
    _, listed = examples.errors(Corpus.from_texts(["Ana"] * 200, gold), table(), 3)
    assert sorted(example.labels for example in listed) == [["A"], ["A"], ["RARE"]]


def test_a_cluster_is_named_by_its_commonest_words(sample, model):
    features = model.frontend(sample)
    number = features.words["fine_cluster"][sample.vocabulary.to_pylist().index("the")].as_py()
    explanation = {"features": [{"feature": f"shape=x & fine_cluster[-1]={number}"}]}
    [row] = with_cluster_words(explanation, features)["features"]
    assert row["feature"].startswith("shape=x & fine_cluster[-1]={the")


def test_changes_to_the_base():
    corpus = Corpus.from_texts(["Ana and Eva"] * 3, table(*((doc, 0, 3, "A") for doc in range(3))))
    base = table((0, 0, 3, "B"), (0, 8, 11, "A"), (1, 0, 3, "A"), (2, 0, 3, "A"))
    found = table((0, 0, 3, "A"), (2, 0, 3, "A"), (2, 4, 7, "A"))
    counts, listed = examples.changes(corpus, base, found, 10)
    assert counts == {"fixed": 1, "broke": 1, "dropped": 1, "invented": 1}
    assert marks(listed[1]) == {"gold": ["Ana"], "base": ["Ana"], "model": []}


def test_from_disk_the_filters_work_and_corpus_text_stays_text(tmp_path, open_page, model):
    texts = [f"Name{n} wrote {MARKUP} to Lima{n}" for n in range(10, 40)]
    lima = texts[0].index("Lima")
    rows = [(doc, *span) for doc in range(30) for span in ((0, 6, MARKUP), (lima, lima + 6, "LOC"))]
    corpus = Corpus.from_texts(texts, table(*rows))
    found = table(*((doc, 0, 6, "LOC", 0.5) for doc in range(10)))
    explanations = {"svm": explain(model.predictor), "tree": {"features": [], "rules": MARKUP}}
    predictions = {"svm": found, "rules": table()}
    run = Training(MARKUP, "svm", corpus, predictions, assign_folds(corpus, 5), None, "rules", explanations)
    (tmp_path / "report.html").write_text(training_report(run), "utf-8")

    page = open_page(tmp_path / "report.html")
    errors = page.locator("#errors")
    shown = errors.locator(".example:visible")
    assert page.locator("h1").inner_text() == MARKUP and not page.locator("img").count()
    assert shown.count() == 6 and MARKUP in shown.first.inner_text()
    errors.get_by_text("Show more").click()
    assert shown.count() == 56
    errors.get_by_role("button", name="missed 50").click()
    errors.locator("select").select_option(MARKUP)
    assert errors.get_by_role("status").inner_text() == "showing 6 of 20 examples"
    errors.get_by_role("searchbox").fill("name39")
    assert shown.count() == 1
    assert page.locator(".features h3:visible").all_inner_texts() == model.labels

    page.set_viewport_size({"width": 420, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 420
