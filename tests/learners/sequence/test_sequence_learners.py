import pickle

import numpy as np
import pytest
from sklearn.base import clone
from threadpoolctl import threadpool_limits

import nerc
from nerc.corpus import span_table
from nerc.evaluation.scores import score
from nerc.features.frontend import Frontend
from nerc.learners.sequence import descent, tagger
from nerc.learners.sequence.lattice import Posterior, count_transition, runs
from nerc.learners.sequence.learners import Lesson
from nerc.learners.sequence.sieve import Sieve
from nerc.models.catalog import make_learner
from nerc.models.training import fit_models
from nerc.sample import sample_path
from nerc.settings import Settings

SETTINGS = Settings(lang="en")
NAMES = ["svm", "mlp", "ensemble"]


@pytest.fixture(scope="module")
def parts():
    corpus = nerc.read(sample_path())
    features = Frontend.build(corpus, SETTINGS)(corpus)
    return features.take(np.arange(32)), features.take(np.arange(32, 40))


@pytest.fixture(scope="module")
def predictors(parts):
    return dict(fit_models(NAMES, parts[0], SETTINGS))


@pytest.mark.parametrize("name", NAMES)
def test_it_finds_the_entities_of_unseen_documents_without_reading_their_spans(parts, predictors, name):
    held_out = parts[1]
    spans = predictors[name].predict(held_out)
    assert score(held_out.corpus.spans, spans).total.f1 > 0.6
    blind = type(held_out)(held_out.corpus.with_spans(span_table()), held_out.words, held_out.vectors)
    assert predictors[name].predict(blind).equals(spans)


def test_a_clone_learns_the_same_as_an_ensemble_of_reused_members(parts, predictors):
    with threadpool_limits(1):
        learner = clone(make_learner("ensemble", SETTINGS)).fit(parts[0])
    copy = pickle.loads(pickle.dumps(learner))
    assert copy.predictor_.predict(parts[1]).equals(predictors["ensemble"].predict(parts[1]))


def test_the_number_of_threads_changes_no_score(parts, predictors):
    with threadpool_limits(1):
        alone = predictors["mlp"].predict(parts[0])
    with threadpool_limits(2):
        assert predictors["mlp"].predict(parts[0]).equals(alone)


def test_another_seed_gives_another_model(parts, predictors):
    [(_, other)] = fit_models(["svm"], parts[0], Settings(lang="en", seed=1))
    assert not other.predict(parts[1]).equals(predictors["svm"].predict(parts[1]))


def test_slabs_change_nothing(parts, predictors, monkeypatch):
    whole = predictors["ensemble"].predict(parts[1])
    monkeypatch.setattr(tagger, "_SLAB", 7)
    sliced = predictors["ensemble"].predict(parts[1])
    assert sliced.drop_columns("score").equals(whole.drop_columns("score"))
    assert sliced["score"].to_numpy() == pytest.approx(whole["score"].to_numpy(), abs=1e-4)


def test_the_sieve_drops_many_tokens_and_few_of_entities(parts):
    kept = Sieve.fit(parts[0], Lesson(parts[0]).gold > 0)(parts[1])
    gold = Lesson(parts[1]).gold
    assert len(kept) < 0.7 * len(gold)
    assert (gold[kept] > 0).sum() > 0.98 * (gold > 0).sum()


def test_the_rehearsal_leaves_out_the_slice_that_the_judge_learns_from(parts):
    lesson = Lesson(parts[0])
    held = set(parts[0].sentences[parts[0].corpus.token_rows(lesson.held_out)])
    assert held and held == set(lesson.sentences) - set(lesson.rehearsed)


def test_the_networks_gradient_matches_finite_differences(parts, monkeypatch):
    monkeypatch.setattr(descent, "DROPOUT", dict.fromkeys(descent.DROPOUT, 0.0))
    monkeypatch.setattr(descent, "RARE", 1e-9)
    features = parts[0].take([0])
    lesson = Lesson(features)
    trainer = descent.NetworkTrainer(
        features, lesson.gold, len(lesson.labels), descent.Recipe(16, 16, 0, 0), 0
    )
    tokens, random = np.arange(len(lesson.gold)), np.random.default_rng(0)
    trainer.embeddings[:] = trainer.embeddings.astype(np.float16)  # as the scorer keeps them
    edges = runs(tokens, features.sentences)

    def loss():
        """By the scorer that tagging uses, and so by none of the trainer's forward pass."""
        scores, steps = trainer.scorer().score(features, tokens), trainer.layers["steps"]
        posterior, uses = Posterior(scores, steps, edges), np.zeros(steps.shape)
        for start, stop in zip(edges, edges[1:]):
            for pair in zip((0, *lesson.gold[start:stop]), (*lesson.gold[start:stop], 0)):
                count_transition(uses, *pair, 1.0)
        # The path of nothing but O scores 0, so its probability is one over the partition function.
        all_outside = np.log(posterior.scales).sum() + np.log(posterior.backward[edges[1:] - 1, 0]).sum()
        inside = np.flatnonzero(lesson.gold)
        return -all_outside - scores[inside, lesson.gold[inside] - 1].sum() - (uses * steps).sum()

    for name, gradient in trainer.gradients(tokens)[0].items():
        layer, direction = trainer.layers[name].copy(), random.normal(0, 2e-4, gradient.shape)
        losses = []
        for sign in (1, -1):
            trainer.layers[name][:] = layer + sign * direction
            losses.append(loss())
        trainer.layers[name][:] = layer
        assert (losses[0] - losses[1]) / 2 == pytest.approx(
            (gradient * direction).sum(), rel=0.05, abs=5e-5
        ), name


@pytest.mark.parametrize(
    "options, message",
    [
        ({"svm": {"passes": 0}}, "passes == 0, must be >= 2"),
        ({"svm": {"dropout": "high"}}, "dropout must be an instance of"),
        ({"mlp": {"depth": 3}}, "Invalid parameter 'depth'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(nerc.UserError, match=message):
        make_learner("ensemble", Settings(options=options))
