"""Using any scikit-learn classifier on phrases."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import all_estimators, get_tags

from nerc.arrays import Array
from nerc.errors import UserError


class WithClassifier(BaseEstimator):
    """A learner whose ``classifier`` may be set by name, as a config file must."""

    def set_params(self, **params: Any) -> "WithClassifier":
        if isinstance(params.get("classifier"), str):
            params["classifier"] = classifier_named(params["classifier"])
        return super().set_params(**params)


def classifier_named(name: str) -> Any:
    """One of scikit-learn's classifiers, such as ``RandomForestClassifier``, with its defaults."""
    known = dict(all_estimators(type_filter="classifier"))
    short = name.rpartition(".")[2] if name.startswith("sklearn.") else name
    if short not in known:
        hint = "".join(f" Did you mean {close}?" for close in get_close_matches(short, known, 1))
        raise UserError(f"scikit-learn has no classifier {name!r}.{hint}")
    try:
        return known[short]()
    except TypeError as error:
        raise UserError(f"{short} wraps another classifier, so it cannot be named alone.") from error


def fitted(classifier: Any, rows: Any, classes: Array, seed: int) -> Any:
    """A seeded copy of the classifier, trained. Most refuse a single class, which small corpora can give."""
    if len(np.unique(classes)) < 2:
        return DummyClassifier().fit(np.zeros((1, 1)), classes[:1] if len(classes) else [0])
    classifier = clone(classifier)
    seeds = [name for name in classifier.get_params() if name.rpartition("__")[2] == "random_state"]
    classifier.set_params(**dict.fromkeys(seeds, seed))
    if "n_neighbors" in classifier.get_params():
        classifier.set_params(n_neighbors=min(classifier.n_neighbors, len(classes)))
    with _explained(classifier), warnings.catch_warnings():
        # The passes are capped on purpose, and a type with one example is ordinary here.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        warnings.filterwarnings("ignore", "Got `batch_size`")
        return classifier.fit(_accepted(classifier, rows), classes)


def probabilities(classifier: Any, rows: Any, n_classes: int) -> Array:
    """A column per class. A classifier without probabilities has its decision values squashed."""
    result = np.zeros((rows.shape[0], n_classes))
    if not rows.shape[0]:
        return result
    rows = _accepted(classifier, rows)
    with _explained(classifier):
        if hasattr(classifier, "predict_proba"):
            result[:, classifier.classes_] = classifier.predict_proba(rows)
        elif hasattr(classifier, "decision_function"):
            values = 2 * classifier.decision_function(rows)
            both = (
                softmax(values, axis=1) if values.ndim == 2 else expit(np.column_stack([-values, values]) * 2)
            )
            result[:, classifier.classes_] = both
        else:
            result[np.arange(len(result)), classifier.predict(rows)] = 1
    return np.nan_to_num(result, copy=False)


@contextmanager
def _explained(classifier: Any) -> Iterator[None]:
    """A classifier that the user chose may refuse its options, or these rows."""
    try:
        yield
    except (ValueError, IndexError) as error:
        reason = " ".join(str(error).split())[:300]
        raise UserError(f"{type(classifier).__name__} failed on these phrases: {reason}") from error


def _accepted(classifier: Any, rows: Any) -> Any:
    """The rows, dense if the classifier needs that or they are so few columns that it is quicker."""
    inner = getattr(classifier, "estimator", None)
    ours = type(classifier if inner is None else inner).__module__.startswith("nerc.")  # quicker on sparse
    narrow = rows.shape[1] <= 400 and not ours
    if sparse.issparse(rows) and (narrow or not get_tags(classifier).input_tags.sparse):
        return rows.toarray()
    return rows
