"""What the retraining gate decides for good and bad batches: ``python benchmarks/gate.py [SETTING...]``.

Each case starts from a champion trained on the old documents, and goes through the real retrain flow.
"""

import argparse
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

import nerc
from nerc.corpus import Corpus
from nerc.flows.session import prefect_session

# The file, and how many of its documents (or sentences) are old and how many new.
SETTINGS = {
    "es": ("conll2002/esp.train", 800, 800),
    "nl": ("conll2002/ned.train", 30, 30),
    "wikigold": ("wikigold/wikigold.conll.txt", 40, 60),
}
OTHER_DOMAIN = {"es": "wikineural_es/val.conllu"}


def relabel(corpus: Corpus, labels: list[str | None]) -> Corpus:
    """The corpus with these types for its spans; None removes a span."""
    spans = corpus.spans.set_column(3, "label", pa.array(labels, pa.string()))
    return corpus.with_spans(spans.filter(spans["label"].is_valid()))


def renamed(corpus: Corpus, **names: str | None) -> Corpus:
    return relabel(corpus, [names.get(label, label) for label in corpus.spans["label"].to_pylist()])


def noisy(corpus: Corpus, share: float) -> Corpus:
    """That share of the entities gets one of the other types."""
    rng, labels = np.random.default_rng(0), corpus.spans["label"].to_pylist()
    other = [str(rng.choice([k for k in corpus.labels if k != label])) for label in labels]
    return relabel(corpus, np.where(rng.random(len(labels)) < share, other, labels).tolist())


def cases(old: Corpus, new: Corpus, other: Corpus | None) -> Iterator[tuple[str, str, Corpus, list[Corpus]]]:
    """A description, the right outcome, the champion's corpus, and the files of the challenger's."""
    fifth = new.take(range(len(new) // 5))
    swap = {"PER": "LOC", "LOC": "PER"}
    yield "good", "promoted", old, [old, new]
    yield "good, a fifth as many", "either", old, [old, fifth]
    if other:
        yield "good, from another domain", "promoted", old, [old, other]
    yield "30% of types wrong at random", "kept", old, [old, noisy(new, 0.3)]
    yield "75% of types wrong at random", "kept", old, [old, noisy(new, 0.75)]
    yield "PER and LOC swapped", "kept", old, [old, renamed(new, **swap)]
    yield "swapped, a fifth as many", "kept", old, [old, renamed(fifth, **swap)]
    rest = new.take(range(len(fifth), len(new)))
    yield "a good file and a small swapped one", "kept", old, [old, renamed(fifth, **swap), rest]
    yield "ORG left out", "kept", old, [old, renamed(new, ORG=None)]
    yield "MISC left out, a fifth as many", "kept", old, [old, renamed(fifth, MISC=None)]
    halved = [label if i % 2 else None for i, label in enumerate(fifth.spans["label"].to_pylist())]
    yield "every other entity missed, a fifth as many", "kept", old, [old, relabel(fifth, halved)]
    yield "PER renamed PERSON", "kept", old, [old, renamed(new, PER="PERSON")]
    yield "one or two documents", "kept", old, [old, new.take([0, 1] if new.continues.any() else [0])]
    yield "copies of the old documents", "kept", old, [old, old]
    yield "copies with PER and LOC swapped", "kept", old, [old, renamed(old, **swap)]
    yield "old labels swapped throughout", "kept", old, [renamed(old, **swap)]
    yield "a swapped batch in place of the old", "kept", old, [renamed(new, **swap)]
    lacking = renamed(old, MISC=None)
    yield "a new type, in the new documents", "promoted", lacking, [lacking, new]
    yield "a new type, added to the old documents", "promoted", lacking, [old]
    yield "30% wrong old labels corrected", "promoted", noisy(old, 0.3), [old]


def write(folder: Path, parts: list[Corpus]) -> str:
    folder.mkdir(parents=True)
    for number, part in enumerate(parts):
        nerc.write(part, folder / f"{number}.conll")
    return str(folder)


def measure(setting: str, scratch: Path, only: str, folds: int, tested: bool) -> None:
    from nerc.flows.retrain import retrain
    from nerc.flows.train import train
    from nerc.tasks.registry import promote

    corpora, (file, n_old, n_new) = Path(os.environ["NERC_CORPORA"]), SETTINGS[setting]
    corpus = nerc.read(corpora / file)
    old, new = corpus.take(range(n_old)), corpus.take(range(n_old, n_old + n_new))
    other = nerc.read(corpora / OTHER_DOMAIN[setting]).take(range(n_new)) if setting in OTHER_DOMAIN else None
    # It comes from the end of the training file: no published test split is spent on this.
    held_out = corpus.take(range(len(corpus) - n_new // 4 * 3, len(corpus)))
    test = write(scratch / "test", [held_out]) if tested else None
    print(f"\n{setting}: {len(old.spans):,} old entities, {len(new.spans):,} new")
    names: dict[Corpus, str] = {}
    for number, (case, right, first, files) in enumerate(cases(old, new, other)):
        if not any(word in case for word in only.split(",")):
            continue
        if first not in names:
            names[first] = f"{setting}-{number}"
            train(
                write(scratch / f"{number}-old", [first]),
                test,
                name=names[first],
                models="svm",
                folds=folds,
                workers=1,
            )
        promote(names[first], 1)
        result = retrain(names[first], write(scratch / str(number), files), workers=1)
        gains = ", ".join(f"{row['name']} {100 * row['gain']:+.1f}" for row in result["comparisons"])
        mark = "" if right in ("either", result["outcome"]) else " WRONG"
        print(f"{case}: {result['outcome']}{mark} ({gains})\n    {result['reasons'][0]}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", default=list(SETTINGS))
    parser.add_argument(
        "--only", default="", help="the cases that contain one of these comma-separated words"
    )
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--test", action="store_true", help="give the champion a fixed test set")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        os.environ |= {
            "NERC_HOME": f"{temporary}/workspace",
            "MLFLOW_TRACKING_URI": "",
            "PREFECT_API_URL": "",
        }
        with prefect_session():
            for chosen in args.settings:
                measure(chosen, Path(temporary) / chosen, args.only, args.folds, args.test)
