"""The default ``nerc train``, everything included, beside CRFsuite's five folds and refit on the same cores.

    NERC_CORPORA=... python benchmarks/flow.py [--sentences N]

Run it on a quiet machine: the ratio is by the wall clock. Both sides get the same folds of CoNLL-2002
esp.train, and a process per core. nerc starts from a new workspace, so it also makes both databases. A small
run goes first, to compile the kernels, which happens once per installation.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import crfsuite_peer
from peers import sentences_of

import nerc
from nerc.arrays import to_numpy
from nerc.evaluation.folds import assign_folds
from nerc.flows.workers import available_cores

FOLDS = 5
Row = tuple[list[str], list[str], int]


def rows_of(corpus: nerc.Corpus) -> list[Row]:
    """Each sentence's words, IOB2 tags and fold."""
    docs = to_numpy(corpus.tokens["doc"])[corpus.sentence_edges[:-1]]
    return list(zip(*sentences_of(corpus), assign_folds(corpus, FOLDS)[docs].tolist()))


def crfsuite_fit(rows: list[Row], folder: Path, fold: int) -> None:
    """Train without a fold, and tag it. Fold -1 is the refit."""
    words, iob, _ = zip(*(row for row in rows if row[2] != fold))
    crfsuite_peer.train(list(words), list(iob), folder / f"{fold}.crf")
    crfsuite_peer.tag([row[0] for row in rows if row[2] == fold], folder / f"{fold}.crf")


def nerc_train(corpus: nerc.Corpus, folder: Path, seconds: dict[str, float], name: str) -> None:
    nerc.write(corpus, folder / f"{name}.conll")
    env = os.environ | {"NERC_HOME": str(folder / name), "PREFECT_API_URL": "", "MLFLOW_TRACKING_URI": ""}
    command = [sys.executable, "-m", "nerc.cli", "train", str(folder / f"{name}.conll")]
    with timed(name, seconds):
        subprocess.run(command, env=env, check=True, capture_output=True)


@contextmanager
def timed(name: str, seconds: dict[str, float]) -> Iterator[None]:
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    yield
    seconds[name] = time.perf_counter() - wall
    print(f"{name:9} {seconds[name]:6.1f} s wall {sum(os.times()[:4]) - cpu:6.1f} s CPU", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, help="only the first so many")
    whole = nerc.read(Path(os.environ["NERC_CORPORA"]) / "conll2002/esp.train")
    chosen, walls = whole.take(range(parser.parse_args().sentences or len(whole))), {}
    with tempfile.TemporaryDirectory() as temporary:
        nerc_train(whole.take(range(400)), Path(temporary), walls, "warm-up")
        nerc_train(chosen, Path(temporary), walls, "nerc")
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        fit = partial(crfsuite_fit, rows_of(chosen), Path(temporary))
        with timed("CRFsuite", walls), ProcessPoolExecutor(available_cores()) as pool:
            list(pool.map(fit, range(-1, FOLDS)))
    print(f"nerc takes {walls['nerc'] / walls['CRFsuite']:.2f}x as long on {available_cores()} cores.")
    print(f"Its largest process held {peak:,.0f} MB.")
