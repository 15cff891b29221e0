"""A decision tree as rules that a person can read."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from nerc.arrays import Array
from nerc.learners.estimators.c45 import C45Classifier
from nerc.learners.estimators.symbolic import ABOVE, AT_MOST

NO_ENTITY = "no entity"
_Bounds = dict[int, tuple[float, float]]  # by column: above the first value, and at most the second
_ANY = (-np.inf, np.inf)


def explain(classifier: Any, columns: Sequence[str], labels: Sequence[str], threshold: float) -> str:
    """A rule per leaf that finds entities, the best supported first. Empty if the classifier is no tree.

    A column whose name holds " = " is taken to be 0 or 1.
    """
    if isinstance(classifier, DecisionTreeClassifier):
        leaves = _cart_leaves(classifier.tree_)
    elif isinstance(classifier, C45Classifier) and classifier.numeric_.all():
        leaves = _c45_leaves(classifier)
    else:
        return ""
    names, rules = [NO_ENTITY, *labels], []
    for bounds, counts in sorted(leaves, key=lambda leaf: -leaf[1].sum()):
        shares = counts / counts.sum() * (classifier.classes_ > 0)
        if shares.max() > threshold:
            tests = _essential([_test(columns[column], *bound) for column, bound in bounds.items()])
            label = names[classifier.classes_[shares.argmax()]]
            head = f"{label}  (support {counts.sum():.0f}, accuracy {shares.max():.0%})"
            rules.append(f"{head}\n    if  " + "\n    and ".join(tests))
    return "\n".join([*rules, f"Any other phrase is {NO_ENTITY}."])


def _cart_leaves(tree: Any) -> Iterator[tuple[_Bounds, Array]]:
    pending: list[tuple[int, _Bounds]] = [(0, {})]
    while pending:
        node, bounds = pending.pop()
        if tree.children_left[node] < 0:
            yield bounds, tree.value[node, 0] * tree.n_node_samples[node]
            continue
        column, cut = tree.feature[node], tree.threshold[node]
        low, high = bounds.get(column, _ANY)
        pending.append((tree.children_left[node], bounds | {column: (low, cut)}))
        pending.append((tree.children_right[node], bounds | {column: (cut, high)}))


def _c45_leaves(tree: C45Classifier) -> Iterator[tuple[_Bounds, Array]]:
    for conditions, counts in tree.premises():
        bounds: _Bounds = {}
        for column, test, code in conditions:
            (low, high), cut = bounds.get(column, _ANY), float(tree.values_[column][code])
            bounds[column] = cut if test == ABOVE else low, cut if test == AT_MOST else high
        yield bounds, counts


def _essential(tests: list[str]) -> list[str]:
    """Without "x is not b" beside "x is a". Only "a word" of a phrase can have several values."""
    settled = {test.partition(" is ")[0] for test in tests if " is not " not in test} - {"a word"}
    kept = [test for test in tests if " is not " not in test or test.partition(" is ")[0] not in settled]
    return kept or ["always"]


def _test(name: str, low: float, high: float) -> str:
    if " = " in name:
        return name.replace(" = ", " is " if low > -np.inf else " is not ", 1)
    if high == np.inf:
        return f"{name} > {low:.3g}"
    return f"{name} <= {high:.3g}" if low == -np.inf else f"{low:.3g} < {name} <= {high:.3g}"
