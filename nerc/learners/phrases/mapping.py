"""A base tagger as a model of its own, with its types renamed to the corpus's."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.base import BaseEstimator

from nerc.arrays import Array, strings, to_arrow, to_numpy
from nerc.corpus import span_table, tags
from nerc.features.features import Features
from nerc.learners.phrases.phrases import Phrases, gold_classes
from nerc.rules import Rules
from nerc.storage import storable


@storable
@dataclass(frozen=True)
class MappedTagger:
    """The spans of one base tagger under the corpus's names for its types.

    Attributes
    ----------
    column : str
        The token column that holds the tagger's output.
    types : dict
        For each of the tagger's types that is kept: the corpus's type, and its precision in training.
    rules : Rules or None
        The rules, where they are not among the front end's bases.
    """

    column: str
    types: dict[str, tuple[str, float]]
    rules: Rules | None = None

    def found(self, features: Features) -> pa.Table:
        """The tagger's spans under its own names."""
        if self.rules is not None:
            return self.rules.find(features.corpus)
        return tags.from_column(features.corpus, self.column)

    def predict(self, features: Features) -> pa.Table:
        spans, names = self.found(features), strings(list(self.types)).cast(pa.string())
        spans = spans.filter(pc.is_in(spans["label"], names))
        rows = to_numpy(pc.index_in(spans["label"], names))
        labels = strings([label for label, _ in self.types.values()]).take(to_arrow(rows))
        scores = np.array([precision for _, precision in self.types.values()])[rows]
        doc, start, end = (to_numpy(spans[name]) for name in ("doc", "start", "end"))
        return span_table(doc, start, end, labels, scores)

    def readable(self) -> str:
        lines = [
            f"{name} -> {label}  ({precision:.0%} right in training)"
            for name, (label, precision) in self.types.items()
        ]
        return "\n".join(lines) or "None of the tagger's types matches one of the corpus's."


class TypeMapper(BaseEstimator):
    """Learn what a corpus calls each type of a base tagger, and which types it does not mark.

    Parameters
    ----------
    tagger : {"rules", "base"}
        The handcrafted rules, or the first other tagger in ``--base``.
    lang, gazetteer
        For the rules, if the front end does not run them.
    """

    def __init__(self, *, tagger: str = "rules", lang: str | None = None, gazetteer: tuple[str, ...] = ()):
        self.tagger = tagger
        self.lang = lang
        self.gazetteer = gazetteer

    def fit(self, features: Features) -> "TypeMapper":
        corpus, column, rules = features.corpus, "base_rules", None
        if self.tagger == "base":
            column = next(name for name in features.bases if name != "base_rules")
        elif column not in features.bases:
            rules = Rules.build(self.lang or "und", self.gazetteer)
        spans = MappedTagger(column, {}, rules).found(features)
        names = sorted(pc.unique(spans["label"]).to_pylist())
        counts = np.zeros((len(names), 1 + len(corpus.labels)))
        rows = to_numpy(pc.index_in(spans["label"], strings(names).cast(pa.string())))
        np.add.at(counts, (rows, gold_classes(corpus, Phrases(*corpus.token_ranges(spans)))), 1)
        types = {
            names[row]: (corpus.labels[counts[row, 1:].argmax()], counts[row, 1:].max() / counts[row].sum())
            for row in _worth_keeping(
                counts[:, 1:].max(axis=1, initial=0), counts.sum(axis=1), len(corpus.spans)
            )
        }
        self.predictor_ = MappedTagger(column, types, rules)
        return self


def _worth_keeping(correct: Array, found: Array, gold: int) -> Array:
    """The types that give the best F1 together: always the most precise ones, down to some point."""
    order = np.argsort(-correct / found, kind="stable")
    f1 = np.cumsum(correct[order]) / (np.cumsum(found[order]) + gold)
    return np.sort(order[: np.argmax(np.append(0.0, f1))])
