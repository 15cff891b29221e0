"""A decision tree as rules that a person can read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

NO_ENTITY = "no entity"


def explain(classifier: Any, columns: Sequence[str], labels: Sequence[str], threshold: float) -> str:
    """A rule per leaf that finds entities, the best supported first. Empty if the classifier is no tree.

    A column whose name holds " = " is taken to be 0 or 1.
    """
    if not isinstance(classifier, DecisionTreeClassifier):
        return ""
    tree, names = classifier.tree_, [NO_ENTITY, *labels]
    rules: list[tuple[int, str]] = []
    pending: list[tuple[int, dict[int, tuple[float, float]]]] = [(0, {})]
    while pending:
        node, bounds = pending.pop()
        if tree.children_left[node] >= 0:
            column, cut = tree.feature[node], tree.threshold[node]
            low, high = bounds.get(column, (-np.inf, np.inf))
            pending.append((tree.children_left[node], bounds | {column: (low, cut)}))
            pending.append((tree.children_right[node], bounds | {column: (cut, high)}))
            continue
        shares = tree.value[node, 0] * (classifier.classes_ > 0)
        if shares.max() > threshold:
            tests = [_test(columns[column], *bound) for column, bound in bounds.items()] or ["always"]
            support, label = tree.n_node_samples[node], names[classifier.classes_[shares.argmax()]]
            head = f"{label}  (support {support}, accuracy {shares.max():.0%})"
            rules.append((support, f"{head}\n    if  " + "\n    and ".join(tests)))
    rules.sort(key=lambda rule: -rule[0])
    return "\n".join([*(text for _, text in rules), f"Any other phrase is {NO_ENTITY}."])


def _test(name: str, low: float, high: float) -> str:
    if " = " in name:
        return name.replace(" = ", " is " if low > -np.inf else " is not ", 1)
    if high == np.inf:
        return f"{name} > {low:.3g}"
    return f"{name} <= {high:.3g}" if low == -np.inf else f"{low:.3g} < {name} <= {high:.3g}"
