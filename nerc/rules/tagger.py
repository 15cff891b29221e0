"""The rule tagger, in the manner of Sheffield's VIE and of HNET."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, coded, ranges, strings, to_arrow, to_numpy
from nerc.corpus import Corpus
from nerc.corpus.tags import BEGIN, END, INSIDE, SINGLE, tag_names
from nerc.rules.gazetteers import read_gazetteers
from nerc.rules.grammar import TYPES, Grammar
from nerc.rules.lexicon import Lexicon, Lookup
from nerc.rules.lists import builtin_lists
from nerc.rules.parser import parse
from nerc.storage import storable

# The lists that show in the gazetteer column. The others only serve the grammar.
GAZETTEERS = (
    *("first_name", "surname", "title", "country", "region", "city", "demonym", "place_key", "organisation"),
    *("org_key", "org_base", "designator", "work_key", "month", "weekday", "currency", "unit"),
)
NOTAG = "NOTAG"


@storable
@dataclass(frozen=True, eq=False, repr=False)
class Rules:
    """A handcrafted tagger of names, dates, times, money, percentages and quantities.

    Attributes
    ----------
    types : list of str
        The types by their number in the grammar, then those of the user's lists.
    shown : list of str
        The lists that show in the gazetteer column; their bits are adjacent.

    Examples
    --------
    >>> corpus = Corpus.from_texts(["Dr. Okafor joined Norvik Corp. in May 2019."])
    >>> Rules.build("en").find(corpus)["label"].to_pylist()
    ['PERSON', 'ORGANIZATION', 'DATE']
    """

    lang: str
    types: list[str]
    shown: list[str]
    lexicon: Lexicon
    grammar: Grammar

    @classmethod
    def build(cls, lang: str, gazetteer_paths: Sequence[str | Path] = ()) -> "Rules":
        """The rules of a language, or the language-neutral ones, with the user's lists added."""
        return cls._compile(lang, read_gazetteers(gazetteer_paths)) if gazetteer_paths else _plain(lang)

    @classmethod
    def _compile(cls, lang: str, user_lists: dict[str, list[str]]) -> "Rules":
        lists: dict[str, list[str]] = {name: [] for name in GAZETTEERS}
        lists |= builtin_lists(lang)
        types = list(dict.fromkeys([*TYPES, *user_lists]))
        lexicon = Lexicon.build(lists, {types.index(label): listed for label, listed in user_lists.items()})
        return cls(lang, types, list(GAZETTEERS), lexicon, Grammar.build(lang, lexicon.names))

    def __repr__(self) -> str:
        return f"<Rules ({self.lang}): {', '.join(self.labels)}>"

    @cached_property
    def labels(self) -> list[str]:
        """The types that the rules can find, sorted."""
        return sorted(self.types[1:])

    def find(self, corpus: Corpus) -> pa.Table:
        """The entities in a corpus, in order and without overlaps."""
        first, stop, types = parse(corpus, self.lexicon.look_up(corpus), self.grammar).T
        return corpus.spans_at(first, stop, strings(self.types).take(to_arrow(types)))

    def columns(self, corpus: Corpus) -> dict[str, pa.DictionaryArray]:
        """For each token, its BIOES tag (``base_rules``) and the lists that hold it (``gazetteer``)."""
        lookup = self.lexicon.look_up(corpus)
        first, stop, types = parse(corpus, lookup, self.grammar).T
        offsets = self._tag_offsets[types]
        tags = np.zeros(len(lookup.masks), np.int32)
        tags[ranges(first, stop)] = np.repeat(offsets + INSIDE, stop - first)
        tags[stop - 1] = offsets + END
        tags[first] = offsets + np.where(stop - first == 1, SINGLE, BEGIN)
        return {"base_rules": coded(tags, self._tag_names), "gazetteer": self._gazetteer_column(lookup)}

    def _gazetteer_column(self, lookup: Lookup) -> pa.DictionaryArray:
        bits = lookup.masks >> self.lexicon.names.index(self.shown[0]) & (1 << len(self.shown)) - 1
        if len(lookup.listed):
            first, stop, types = lookup.listed.astype(np.int64).T
            bits[ranges(first, stop)] |= np.repeat(types << len(self.shown), stop - first)
        encoded = to_arrow(bits).dictionary_encode()
        names = [self._gazetteer_tag(value) for value in to_numpy(encoded.dictionary).tolist()]
        return coded(to_numpy(encoded), names)

    def _gazetteer_tag(self, value: int) -> str:
        if value not in self._gazetteer_tags:
            names = [name for bit, name in enumerate(self.shown) if value >> bit & 1]
            if label := value >> len(self.shown):
                names.append(self.types[label].replace("+", "_"))
            self._gazetteer_tags[value] = "+".join(names)
        return self._gazetteer_tags[value]

    @cached_property
    def _gazetteer_tags(self) -> dict[int, str]:
        return {0: NOTAG}

    @cached_property
    def _tag_names(self) -> pa.Array:
        return strings(tag_names(self.labels))

    @cached_property
    def _tag_offsets(self) -> Array:
        return np.array([0, *(4 * self.labels.index(label) for label in self.types[1:])], np.int32)


@lru_cache(maxsize=4)
def _plain(lang: str) -> Rules:
    return Rules._compile(lang, {})
