"""The gazetteer tags that the Petasis vectors hold."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, coded, to_numpy, whole
from nerc.features.features import Features
from nerc.hashing import hash_strings
from nerc.learners.phrases.candidates import capitalised
from nerc.learners.phrases.memory import Memory, blocks_of
from nerc.learners.phrases.phrases import token_classes
from nerc.rules import Rules
from nerc.rules.tagger import NOTAG
from nerc.storage import storable


@storable
@dataclass(frozen=True)
class Lexicon:
    """The handcrafted lists, and optionally two more sources of gazetteer tags.

    Attributes
    ----------
    rules : Rules or None
        For their lists, where the front end does not run them.
    harvest : Memory or None
        The words of the training entities: a list per type, made for the domain as VIE's were for MUC-6.
    stacked : bool
        Whether the words of a base tagger's spans count as listed under their type.
    """

    rules: Rules | None
    labels: list[str]
    harvest: Memory | None
    stacked: bool

    @classmethod
    def fit(
        cls, features: Features, rules: Rules | None, harvest: bool, stacked: bool
    ) -> tuple["Lexicon", Features]:
        """The lexicon, and the training features with its tags."""
        corpus, memory, counts = features.corpus, None, None
        if harvest:
            keys, classes = _words(features), token_classes(corpus)
            memory = Memory.fit(keys, classes, 1 + len(corpus.labels))
            placed = keys, blocks_of(np.arange(len(keys)), len(keys))
            counts = memory.recall_elsewhere(placed, placed, classes)
        lexicon = cls(rules, corpus.labels, memory, stacked)
        return lexicon, lexicon._with_tags(features, counts)

    def annotate(self, features: Features) -> Features:
        return self._with_tags(
            features, None if self.harvest is None else self.harvest.recall(_words(features))
        )

    def _with_tags(self, features: Features, counts: Array | None) -> Features:
        corpus = features.corpus
        tags = (
            whole(corpus.tokens["gazetteer"])
            if self.rules is None
            else self.rules.columns(corpus)["gazetteer"]
        )
        if counts is not None:
            names = ["", *(f"known_{label}" for label in self.labels)]
            tags = _joined(tags, counts.argmax(axis=1) * capitalised(features), names)
        for name in features.bases if self.stacked else ():
            column, source = whole(corpus.tokens[name]), name.removeprefix("base_")
            names = [f"{source}_{tag[2:]}" if tag != "O" else "" for tag in column.dictionary.to_pylist()]
            tags = _joined(tags, to_numpy(column), names)
        return replace(features, corpus=corpus.with_columns({"gazetteer": tags}))


def _words(features: Features) -> Array:
    return hash_strings(features.corpus.vocabulary)[features.corpus.word_ids]


def _joined(tags: pa.DictionaryArray, codes: Array, names: list[str]) -> pa.DictionaryArray:
    """The gazetteer tags with one more list each; an empty name is none."""
    pairs, rows = np.unique(to_numpy(tags).astype(np.int64) * len(names) + codes, return_inverse=True)
    known = tags.dictionary.to_pylist()
    parts = (
        (known[pair // len(names)], names[pair % len(names)].replace("+", "_")) for pair in pairs.tolist()
    )
    return coded(rows, ["+".join(n for n in part if n and n != NOTAG) or NOTAG for part in parts])
