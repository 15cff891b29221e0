"""The papers' models on public corpora: their front end, their tables, stacking, and the time it all takes.

    NERC_CORPORA=... python benchmarks/papers.py [pos] [trees] [stacking] [reproduce] [--spacy PIPELINE]

Times are CPU times. That of a reproduction covers the whole command in a new workspace, with its server
and workers.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc
from crfsuite_peer import train
from peers import sentences_of
from threadpoolctl import threadpool_limits

import nerc
from nerc.evaluation.folds import assign_folds
from nerc.evaluation.scores import Scores, score
from nerc.features.features import Features
from nerc.features.frontend import Frontend
from nerc.linguistics.coarse import CoarseTagger
from nerc.linguistics.pos import LearnedTagger
from nerc.models.training import fit_models
from nerc.settings import Settings

CORPORA = Path(os.environ["NERC_CORPORA"]).resolve()
Split = tuple[Features, Features]


def features_of(settings: Settings, *paths: str) -> list[Features]:
    corpora = [nerc.read(CORPORA / path) for path in paths]
    frontend = Frontend.build(corpora[0], settings)
    return [frontend.extract(frontend.run_bases(corpus, training=True)) for corpus in corpora]


def splits(features: Features, folds: int) -> list[Split]:
    fold = assign_folds(features.corpus, folds)
    return [tuple(features.take(np.flatnonzero(m)) for m in (fold != k, fold == k)) for k in range(folds)]


def f1(model: str, settings: Settings, parts: list[Split]) -> tuple[float, Any]:
    """The pooled strict F1 in per cent, and the last predictor."""
    total = Scores()
    for training, scored in parts:
        [(_, predictor)] = fit_models([model], training, settings)
        total += score(scored.corpus.spans, predictor.predict(scored))
    return 100 * total.total.f1, predictor


def pos(_: argparse.Namespace) -> None:
    training, test = (nerc.read(CORPORA / "conll2000" / f"{name}.txt") for name in ("train", "test"))
    print("Part-of-speech accuracy on the CoNLL-2000 test set")
    for name, tagger in (("learned", LearnedTagger.fit(training)), ("coarse", CoarseTagger("en"))):
        right = pc.equal(*(tags.cast("large_string") for tags in (tagger.tag(test), test.tokens["pos"])))
        print(f"  {name:8} {100 * pc.mean(right).as_py():.2f}")


def trees(_: argparse.Namespace) -> None:
    """On development sets, which is where the default tree was chosen."""
    models = ("rules", "tree", "sklearn-tree", "petasis-tree", "sklearn-mlp", "sklearn-svm")
    print(f"Strict F1 of {', '.join(models)}; then the leaves of tree")
    for lang, *paths in (
        ("es", "conll2002/esp.train", "conll2002/esp.testa"),
        ("nl", "conll2002/ned.train", "conll2002/ned.testa"),
        ("en", "crossner/ai/train.txt", "crossner/ai/dev.txt"),
        ("en", "crossner/politics/train.txt", "crossner/politics/dev.txt"),
        ("en", "ncbi_disease/train.tsv", "ncbi_disease/devel.tsv"),
        ("en", "ieer"),
        ("es", "meddocan/train"),
    ):
        settings = Settings(lang=lang)
        parts = features_of(settings, *paths)
        parts = [tuple(parts)] if len(parts) == 2 else splits(parts[0], 3)[:1]
        results = {model: f1(model, settings, parts) for model in models}
        figures = " ".join(f"{value:5.1f}" for value, _ in results.values())
        print(f"  {paths[-1]:26} {figures} {results['tree'][1].classifier.n_leaves_:5}", flush=True)


def stacking(args: argparse.Namespace) -> None:
    print("Strict F1 in 5 folds")
    for path, lang, base in (
        ("finer_fi/wikipedia.test.csv", "fi", f"file:{CORPORA / 'finer_fi/finer.wikipedia.test.csv'}"),
        ("wikigold/wikigold.conll.txt", "en", f"spacy:{args.spacy}"),
    ):
        settings = Settings(lang=lang, base=("rules", base))
        [features] = features_of(settings, path)
        print(f"  {path}: the base alone {f1('base', settings, splits(features, 5))[0]:.1f}")
        outside = features.bases[1]
        for title, dropped in (
            ("no base", [*features.bases, "gazetteer"]),
            ("the rules", [outside]),
            ("the base", ["base_rules"]),
            ("both", []),
        ):
            corpus = replace(features.corpus, given_tokens=features.corpus.tokens.drop_columns(dropped))
            value = f1("svm", settings, splits(replace(features, corpus=corpus), 5))[0]
            print(f"    svm on {title:10} {value:.1f}", flush=True)


def crfsuite_seconds() -> float:
    words, tags = sentences_of(nerc.read(CORPORA / "conll2002/esp.train"))
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        train(words, tags, Path(folder, "model"))
        return time.process_time() - start


def reproduce(_: argparse.Namespace) -> None:
    unit = crfsuite_seconds()
    print(f"One CRFsuite training on esp.train takes {unit:.1f} s")
    for paper, path in (
        ("petasis", "ieer"),
        ("solorio", "conll2002/esp.train"),
        ("solorio", "meddocan/train"),
    ):
        with tempfile.TemporaryDirectory() as home:
            before = sum(os.times()[2:4])
            command = [sys.executable, "-m", "nerc.cli", "reproduce", paper, str(CORPORA / path)]
            subprocess.run(command, env={**os.environ, "NERC_HOME": home}, check=True)
            seconds = sum(os.times()[2:4]) - before
        print(f"\n{paper} on {path}: {seconds:.0f} s, or {seconds / unit:.1f} CRFsuite trainings", flush=True)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (pos, trees, stacking, reproduce)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(sections))
    parser.add_argument("--spacy", default="en_core_web_sm", help="that pipeline's name or folder")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        for section in arguments.sections or sections:
            sections[section](arguments)
