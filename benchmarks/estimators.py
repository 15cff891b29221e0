"""C4.5 beside Weka's J48, and ALECO-2 beside tuned momentum descent.

    NERC_CORPORA=... python benchmarks/estimators.py [c45] [aleco]

J48 needs Java and Debian's ``weka``. Both trees are timed in CPU time on one thread, without reading the
data, and the best of several fits counts, so that neither pays for compilation.
"""

import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

import nerc
from nerc.arrays import Array
from nerc.features.frontend import Frontend
from nerc.learners.estimators.aleco import aleco_step, cost_and_gradient
from nerc.learners.estimators.c45 import C45Classifier
from nerc.learners.phrases.phrases import gold_classes
from nerc.linguistics.nouns import noun_phrases
from nerc.models.catalog import make_learner
from nerc.papers.petasis import three_classes
from nerc.settings import Settings

WEKA = "/usr/share/java/weka.jar"
REPEATS = 15
MOST_EPOCHS = 1000
# Weka's own command line prints a wall-clock time for one cold fit.
J48 = """
import java.lang.management.*;
import weka.classifiers.trees.J48;
import weka.core.Instances;

class Timed {
    public static void main(String[] args) throws Exception {
        Instances data = new Instances(new java.io.FileReader(args[0]));
        data.setClassIndex(data.numAttributes() - 1);
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        for (int n = 0; n < Integer.parseInt(args[1]); n++) {
            J48 tree = new J48();
            long start = clock.getCurrentThreadCpuTime();
            tree.buildClassifier(data);
            double seconds = (clock.getCurrentThreadCpuTime() - start) / 1e9;
            int errors = 0;
            for (int i = 0; i < data.numInstances(); i++)
                if (tree.classifyInstance(data.instance(i)) != data.instance(i).classValue()) errors++;
            System.out.println(seconds + " " + (int) tree.measureTreeSize() + " " + errors);
        }
    }
}
"""


def ieer_vectors(model: str, **options: Any) -> tuple[Any, Array]:
    """The rows of IE-ER's noun phrases for one of the Petasis models, and their three classes."""
    corpus, settings = nerc.read(Path(os.environ["NERC_CORPORA"]) / "ieer"), Settings(lang="en")
    features = three_classes(Frontend.build(corpus, settings)(corpus))
    tagger = make_learner(model, replace(settings, options={model: options})).fit(features).predictor_
    features = tagger.linguist.annotate(features)
    phrases = noun_phrases(features)
    rows = tagger.vector.transform(features.corpus, phrases, tagger.lexicon.look_up(features, phrases))
    return rows, gold_classes(features.corpus, phrases)


def j48(rows: Array, classes: Array) -> tuple[float, int, int]:
    table = np.column_stack([rows, classes])
    lines = ["@relation phrases"]
    for j, column in enumerate(table.T):
        lines.append(f"@attribute a{j} {{{','.join(map(str, np.unique(column[column >= 0])))}}}")
    lines += ["@data", *(re.sub("-1", "?", ",".join(map(str, row))) for row in table.tolist())]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Timed.java").write_text(J48)
        Path(folder, "phrases.arff").write_text("\n".join(lines))
        command = ["java", "-cp", WEKA, "Timed.java", "phrases.arff", str(REPEATS)]
        output = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout
    return min(
        (float(s), int(nodes), int(errors)) for s, nodes, errors in map(str.split, output.splitlines())
    )


def c45() -> None:
    # Without the harvested list, which on its own training phrases would leave little to learn.
    for title, options in (("with the rules' verdicts", {}), ("lists alone", {"stacked": False})):
        rows, classes = ieer_vectors("petasis-tree", harvest=False, **options)
        times = []
        for _ in range(REPEATS):
            start = time.process_time()
            tree = C45Classifier().fit(rows, classes)
            times.append(time.process_time() - start)
        seconds, nodes, errors = j48(rows, classes)
        print(f"IE-ER, {len(rows):,} vectors, {title}")
        wrong = np.sum(tree.predict(rows) != classes)
        print(f"  nerc {min(times):.3f} s, {tree.n_nodes_} nodes, {wrong} errors")
        print(f"  J48  {seconds:.3f} s, {nodes} nodes, {errors} errors: {seconds / min(times):.1f}x as long")


def epochs(
    task: tuple[Any, Array, int, float], seed: int, momentum: tuple[float, float] | None, most: int
) -> int:
    """Epochs until the cost reaches the task's target, by momentum descent or, for None, by ALECO-2."""
    rows, targets, hidden, goal = task
    size = (rows.shape[1] + 1) * hidden + (hidden + 1) * targets.shape[1]
    weights, step = np.random.default_rng(seed).uniform(-0.5, 0.5, size), np.zeros(size)
    for epoch in range(most):
        cost, gradient = cost_and_gradient(weights, rows, targets, hidden)
        if cost <= goal:
            return epoch
        if momentum is None:
            step = aleco_step(gradient, step, 0.5, 0.85)
        else:
            step = momentum[1] * step - momentum[0] * gradient
        weights += step
    return most


def aleco() -> None:
    bits = np.array(list(itertools.product((0.0, 1.0), repeat=6)))
    selected = bits[np.arange(64), 2 + (2 * bits[:, 0] + bits[:, 1]).astype(int)]
    digits, (phrases, classes) = load_digits(), ieer_vectors("petasis-mlp", harvest=False)
    tasks = {
        "8-3-8 encoder": (np.eye(8), np.eye(8), 3, 0.01),
        "6-input multiplexer": (bits, selected[:, None], 6, 0.002),
        "400 digits": (digits.data[:400] / 16, np.eye(10)[digits.target[:400]], 20, 0.005),
        "3,000 IE-ER phrases": (phrases[:3000], np.eye(3)[classes[:3000]], 10, 0.012),
    }
    grid = list(itertools.product((1, 3, 10, 30, 100), (0.5, 0.8, 0.9, 0.95)))
    print(f"Median epochs to the target cost over 3 seeds; momentum is the best of {len(grid)} settings")
    for name, task in tasks.items():
        ours, best = sorted(epochs(task, seed, None, MOST_EPOCHS) for seed in range(3))[1], MOST_EPOCHS
        rival = f"over {MOST_EPOCHS}"
        for how in grid:
            if (median := sorted(epochs(task, seed, how, best) for seed in range(3))[1]) < best:
                best, rival = median, f"{median} (rate {how[0]}, momentum {how[1]})"
        print(f"  {name:20} ALECO-2 {ours:4}   momentum {rival}")


if __name__ == "__main__":
    with threadpool_limits(1):
        for section in sys.argv[1:] or ["c45", "aleco"]:
            {"c45": c45, "aleco": aleco}[section]()
