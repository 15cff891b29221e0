"""Lists of whole names, which extend the handcrafted gazetteers in the Petasis vectors.

The paper's lists were made for its corpus, and ours were not. These two stand in for that advantage.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, coded, to_numpy, whole
from nerc.features.features import Features
from nerc.hashing import hash_strings
from nerc.learners.phrases.memory import Memory, phrase_hashes
from nerc.learners.phrases.phrases import Phrases, gold_classes
from nerc.storage import storable


@storable
@dataclass(frozen=True)
class Lexicon:
    """Says which lists hold a phrase, as a gazetteer tag such as ``known_ORG+rules_LOCATION``.

    Attributes
    ----------
    harvest : Memory or None
        The training phrases, listed under their most frequent class.
    stacked : bool
        Whether a base tagger's spans count as listed under their type.
    """

    labels: list[str]
    harvest: Memory | None
    stacked: bool

    @classmethod
    def fit(
        cls, features: Features, phrases: Phrases, blocks: Array, harvest: bool, stacked: bool
    ) -> tuple["Lexicon", pa.DictionaryArray]:
        """The lexicon, and the tags that each training phrase gets from the other ``blocks`` of them."""
        corpus, memory, counts = features.corpus, None, None
        if harvest:
            keys, classes = _keys(features, phrases), gold_classes(corpus, phrases)
            memory = Memory.fit(keys, classes, 1 + len(corpus.labels))
            counts = memory.recall_elsewhere((keys, blocks), (keys, blocks), classes)
        lexicon = cls(corpus.labels, memory, stacked)
        return lexicon, lexicon._tags(features, phrases, counts)

    def look_up(self, features: Features, phrases: Phrases) -> pa.DictionaryArray:
        """The tag of each phrase; empty for one in no list."""
        counts = None if self.harvest is None else self.harvest.recall(_keys(features, phrases))
        return self._tags(features, phrases, counts)

    def _tags(self, features: Features, phrases: Phrases, counts: Array | None) -> pa.DictionaryArray:
        tags = coded(np.zeros(len(phrases)), [""])
        for name in features.bases if self.stacked else ():
            column, spans = whole(features.corpus.tokens[name]), Phrases.of_base(features.corpus, name)
            names = [f"{name.removeprefix('base_')}_{tag[2:]}" for tag in column.dictionary.to_pylist()]
            tags = _joined(tags, phrases.values_from(spans, to_numpy(column)[spans.first] + 1), ["", *names])
        if counts is not None:
            # That a phrase was no entity is worth knowing only where a base tagger says that it is one.
            listed = np.array([bool(tag) for tag in tags.dictionary.to_pylist()], np.bool_)[to_numpy(tags)]
            classes = counts.argmax(axis=1)
            names = ["", "known_non-entity", *(f"known_{label}" for label in self.labels)]
            tags = _joined(tags, (classes + 1) * (counts.any(axis=1) & (listed | (classes > 0))), names)
        return tags


def _keys(features: Features, phrases: Phrases) -> Array:
    return phrase_hashes(hash_strings(features.words["lower"])[features.corpus.word_ids], phrases)


def _joined(tags: pa.DictionaryArray, codes: Array, names: list[str]) -> pa.DictionaryArray:
    """The tags with one more list each; an empty name is none."""
    pairs, rows = np.unique(to_numpy(tags).astype(np.int64) * len(names) + codes, return_inverse=True)
    known = tags.dictionary.to_pylist()
    parts = (
        (known[pair // len(names)], names[pair % len(names)].replace("+", "_")) for pair in pairs.tolist()
    )
    return coded(rows, ["+".join(filter(None, part)) for part in parts])
