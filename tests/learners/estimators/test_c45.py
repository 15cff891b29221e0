import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from nerc.learners.estimators.c45 import C45Classifier
from nerc.learners.estimators.c45_kernels import estimated_errors, measure

FEATURES = ["outlook", "temperature", "humidity", "windy"]
VALUES = [["sunny", "overcast", "rainy"], ["hot", "mild", "cool"], ["high", "normal"], ["false", "true"]]
DAYS = "0000 0001 1000 2100 2210 2211 1211 0100 0210 2110 0111 1101 1010 2101"
WEATHER = np.array([list(map(int, day)) for day in DAYS.split()])
PLAY = np.array([0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0])

WEKA = Path("/usr/share/java/weka.jar")
EXAMPLES = Path("/usr/share/doc/weka/examples")
needs_weka = pytest.mark.skipif(
    not (shutil.which("java") and WEKA.exists() and (EXAMPLES / "vote.arff").exists()),
    reason="needs Debian's weka with its examples",
)


def gains(X):
    codes, y, rows = (np.ascontiguousarray(a, np.int32) for a in (X.T, PLAY, np.arange(14)))
    return measure(codes, y, rows, np.ones(14), np.zeros(4, bool), 2.0, np.zeros((4, 3)), np.zeros(4, bool))[
        :2
    ]


def test_gains_on_the_weather_data():
    expected = [[0.247, 0.029, 0.152, 0.048], [1.577, 1.557, 1.000, 0.985]]
    assert gains(WEATHER) == pytest.approx(np.array(expected), abs=5e-4)


def test_a_missing_value_lowers_the_gain_and_raises_the_split_information():
    X = WEATHER.copy()
    X[11, 0] = -1
    assert gains(X)[:, 0] == pytest.approx([0.199, 1.809], abs=5e-4)


def test_pessimistic_errors():
    counts = np.array([[6.0, 0], [9, 0], [1, 0], [15, 1]])
    assert estimated_errors(counts, 0.25, 0.6925) == pytest.approx([1.238, 1.285, 0.750, 2.507], abs=5e-4)


def test_the_weather_tree_as_rules():
    assert C45Classifier().fit(WEATHER, PLAY).readable(FEATURES, VALUES, ["no", "yes"]).splitlines() == [
        "IF outlook = overcast THEN yes  (support 4, accuracy 100.0%)",
        "IF outlook = sunny AND humidity = high THEN no  (support 3, accuracy 100.0%)",
        "IF outlook = rainy AND windy = false THEN yes  (support 3, accuracy 100.0%)",
        "IF outlook = sunny AND humidity = normal THEN yes  (support 2, accuracy 100.0%)",
        "IF outlook = rainy AND windy = true THEN no  (support 2, accuracy 100.0%)",
    ]


@pytest.mark.parametrize("outlook", [-1, np.nan, 7])
def test_an_unknown_or_unseen_value_mixes_the_branches(outlook):
    tree = C45Classifier().fit(WEATHER, PLAY)
    assert tree.predict_proba([[outlook, 0, 0, 0]])[0, 1] == pytest.approx(9 / 14)


def read_arff(name):
    """X, y, the numeric columns, and the number of branches of a test on each feature."""
    text = re.sub(r"(?m)^%.*|['\"\t ]", "", (EXAMPLES / f"{name}.arff").read_text())
    header, data = re.split(r"(?i)@data", text)
    declared = re.findall(r"(?i)@attribute[^{\n]*(?:\{(.*)\})?", header)
    domains = [values.split(",") if values else None for values in declared]
    table = np.array(
        [
            [np.nan if v == "?" else d.index(v) if d else float(v) for v, d in zip(row.split(","), domains)]
            for row in data.split()
        ]
    )
    numeric = [j for j, domain in enumerate(domains) if not domain]
    return table[:, :-1], table[:, -1].astype(int), numeric, np.array([len(d) if d else 2 for d in domains])


def size_and_errors(name, **parameters):
    X, y, numeric, branches = read_arff(name)
    tree = C45Classifier(numeric_features=numeric, **parameters).fit(X, y)
    # Weka also counts branches for values that are declared and never occur.
    tests = tree.tree_["feature"]
    return 1 + branches[tests[tests >= 0]].sum(), (tree.predict(X) != y).sum()


@needs_weka
@pytest.mark.parametrize(
    ("name", "parameters", "nodes"),
    [
        ("vote", {"prune": False}, 37),
        ("breast-cancer", {"prune": False}, 179),
        ("soybean", {"subtree_raising": False}, 109),
    ],
)
def test_sizes_with_less_pruning(name, parameters, nodes):
    assert size_and_errors(name, **parameters)[0] == nodes


@needs_weka
@pytest.mark.parametrize("name", ["contact-lenses", "vote", "breast-cancer", "soybean", "iris", "labor"])
def test_size_and_training_errors_equal_j48(name):
    command = ["java", "-cp", WEKA, "weka.classifiers.trees.J48", "-no-cv", "-t", EXAMPLES / f"{name}.arff"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    figures = [re.search(rf"{what}\D+(\d+)", output)[1] for what in ("Size of the tree", "Incorrectly")]
    assert size_and_errors(name) == tuple(map(int, figures))
