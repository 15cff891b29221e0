"""The comparison's strict F1 on test splits. Each function returns a table, as rows by name."""

import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from corpora import SPLITS, splits
from peers import Crfsuite, sentences_of, spans_of

import nerc
from nerc.evaluation.matching import hits
from nerc.evaluation.scores import score
from nerc.features.frontend import Frontend
from nerc.models.training import assemble, fit_models
from nerc.settings import Settings

LEARNERS = ("svm", "mlp", "ensemble")
SEEDS = (0, 1, 2)
Table = dict[str, dict[str, float]]


def f1(test: nerc.Corpus, spans) -> float:
    return 100 * score(test.spans, spans).total.f1


def calibration_error(test: nerc.Corpus, spans) -> float:
    """The gap between score and precision, averaged over ten equal bins by their numbers of spans."""
    scores, right = spans["score"].to_numpy(), hits(test.spans, spans)[1]
    return np.abs(np.bincount(np.minimum(scores * 10, 9).astype(int), scores - right)).sum() / len(scores)


def measure(
    lang: str,
    train: nerc.Corpus,
    test: nerc.Corpus,
    models: Sequence[str] = LEARNERS,
    seeds=SEEDS,
    **settings,
) -> tuple[dict[str, float], dict[str, float]]:
    """Each model's F1 and calibration error, as means over seeds. Like ``nerc.train``, sharing features."""
    frontend = Frontend.build(train, Settings(lang=lang, **settings))
    features = frontend.extract_for_training(frontend.run_bases(train, True), Settings(**settings))
    held_out, found = frontend(test), {name: [] for name in models}
    for seed in seeds:
        chosen = Settings(lang=lang, seed=seed, **settings)
        for name, predictor in fit_models(models, features, chosen):
            calibration = assemble(name, predictor, frontend, features, chosen).calibration
            found[name].append(calibration(predictor.predict(held_out)))
    return tuple(
        {name: float(np.mean([how(test, spans) for spans in runs])) for name, runs in found.items()}
        for how in (f1, calibration_error)
    )


def fast(folder: Path, _options) -> dict[str, Table]:
    scores, errors = {}, {}
    for name in SPLITS:
        lang, train, test = splits(name)
        peer = Crfsuite(folder)
        peer.train(*sentences_of(train))
        ours, errors[name] = measure(lang, train, test, ("rules", "tree", *LEARNERS))
        scores[name] = {"CRFsuite": f1(test, spans_of(test, peer.tag(sentences_of(test)[0])))} | ours
    return {"F1": scores, "Expected calibration error": errors}


def vectors(_folder: Path, options) -> dict[str, Table]:
    return {"F1 with vectors": {"conll2002-es": measure(*splits("conll2002-es"), vectors=options.vectors)[0]}}


def encoder(_folder: Path, options) -> dict[str, Table]:
    rows = {}
    for name in ("conll2002-es", "conll2002-nl", "crossner-ai", "crossner-politics"):
        started = time.process_time()
        rows[name] = measure(*splits(name), encoder=options.encoder)[0]
        rows[name]["CPU s in all"] = time.process_time() - started
    return {"F1 with the encoder": rows}


def student(folder: Path, options) -> dict[str, Table]:
    lang, train, test = splits("conll2002-es")
    tenth, text = train.take(range(len(train) // 10)), folder / "unlabelled.conll"
    words = sentences_of(train.take(range(len(tenth), len(train))))[0]
    text.write_text("".join("\n".join(sentence) + "\n\n" for sentence in words), "utf-8")
    ways = {
        "labels alone": {},
        "--unlabelled": {"unlabelled": text},
        "--unlabelled --encoder": {"unlabelled": text, "encoder": options.encoder},
    }
    return {
        "F1 from a tenth of the labels": {way: measure(lang, tenth, test, **ways[way])[0] for way in ways}
    }
