"""Rough part-of-speech tags from closed-class lists and endings, for when there is nothing to learn from."""

from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from nerc.arrays import coded
from nerc.corpus import Corpus
from nerc.linguistics.lemmas import is_common_word
from nerc.storage import storable

TAGSETS = {"en": "Penn", "es": "EAGLES"}


@cache
def word_lists(lang: str) -> tuple[dict[str, str], list[str]]:
    """The tag of each listed word and ending, and the articles."""
    path = Path(__file__).parent / "data" / f"{lang if lang in TAGSETS else 'und'}.txt"
    lines = [line.split() for line in path.read_text("utf-8").splitlines() if not line.startswith("# ")]
    tags = {word: tag for tag, *words in lines if tag != "<article>" for word in words}
    return tags, next(words for tag, *words in lines if tag == "<article>")


@storable
@dataclass(frozen=True)
class CoarseTagger:
    """Penn tags for English, EAGLES tags for Spanish, and four Universal tags for other languages."""

    lang: str

    @property
    def tagset(self) -> str:
        return TAGSETS.get(self.lang, "Universal")

    def tag(self, corpus: Corpus) -> pa.DictionaryArray:
        tags = word_lists(self.lang)[0]
        codes = {name: code for code, name in enumerate(sorted(set(tags.values())))}
        words, ids = corpus.vocabulary.to_pylist(), corpus.word_ids
        plain = np.array([codes[_plain_tag(word, self.lang)] for word in words], np.int32)[ids]
        capital = np.array([word != word.lower() and word != "I" for word in words], np.bool_)[ids]
        # At the start of a sentence or a quotation, a capital is no sign of a name.
        opens = np.append(
            True, np.array([word in ('"', "``", "“", "¿", "¡") for word in words], np.bool_)[ids]
        )[:-1]
        opens[corpus.sentence_edges[:-1]] = True
        closed, common = np.zeros(len(words), np.bool_), np.zeros(len(words), np.bool_)
        for word in np.unique(ids[opens & capital]).tolist():
            closed[word] = words[word].lower() in tags and words[word][1:] == words[word][1:].lower()
            common[word] = is_common_word(words[word], self.lang)
        ordinary = opens & (closed[ids] | common[ids] & ~np.append(capital, False)[1:])
        return coded(np.where(capital & ~ordinary, codes[tags["<proper>"]], plain), list(codes))


@lru_cache(maxsize=1 << 17)
def _plain_tag(word: str, lang: str) -> str:
    word, tags = word.lower(), word_lists(lang)[0]
    if word in tags and not (word[0] in "<-" and word[1:2].isalpha()):
        return tags[word]
    if word[:1].isdigit():
        return tags["<number>"]
    if not any(map(str.isalpha, word)):
        return tags["<mark>"]
    endings = (f"-{word[-length:]}" for length in range(min(len(word) - 2, 6), 0, -1))
    return tags[next((ending for ending in endings if ending in tags), "<other>")]
