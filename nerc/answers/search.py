"""The stored index: its manifest, and BM25 retrieval of passages with Tantivy."""

import json
import math
import unicodedata
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import tantivy
from tantivy import Filter, Occur, Query

from nerc.errors import UserError

FORMAT_VERSION = 1
MANIFEST, MENTIONS, SEARCH = "index.json", "mentions.parquet", "search"
_STEMMERS = {"en": "english", "es": "spanish", "nl": "dutch", "de": "german", "fr": "french"}
_STEMMERS |= {"pt": "portuguese", "it": "italian", "da": "danish", "sv": "swedish", "fi": "finnish"}


@dataclass
class Manifest:
    """What ``index.json`` says. ``labels`` counts the mentions of each type."""

    lang: str
    model: str
    stop_words: list[str]
    documents: int = 0
    labels: dict[str, int] = field(default_factory=dict)
    index_format: int = FORMAT_VERSION

    def save(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=1), "utf-8")

    def analyzer(self) -> tantivy.TextAnalyzer:
        """From text to its terms: stems without accents, and no function words."""
        builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(Filter.lowercase())
        builder = builder.filter(Filter.custom_stopword(self.stop_words))
        # Accents go before stemming, so that a question typed without them gets the same stems.
        builder = builder.filter(Filter.ascii_fold())
        if self.lang in _STEMMERS:
            builder = builder.filter(Filter.stemmer(_STEMMERS[self.lang]))
        return builder.build()


class Mention(NamedTuple):
    """``start`` and ``end`` count from the start of the sentence."""

    start: int
    end: int
    label: str
    kind: str
    entity: str


class Sentence(NamedTuple):
    id: str
    text: str
    mentions: list[Mention]


def composed(text: str) -> str:
    """Tantivy would split a word at a combining accent."""
    return unicodedata.normalize("NFC", text)


def schema() -> tantivy.Schema:
    """A record per passage: its words, the kinds and types that it mentions, and its sentences as JSON."""
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("words", tokenizer_name="terms", index_option="freq")
    builder.add_text_field("types", tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("sentences", stored=True)
    return builder.build()


class Index:
    """An index folder, opened for questions. Its files are mapped into memory, not read."""

    def __init__(self, folder: str | Path) -> None:
        folder = Path(folder)
        if not (folder / MANIFEST).is_file():
            raise UserError(f"{folder} is not an index: it has no {MANIFEST}. Make one with nerc index.")
        try:
            fields = json.loads((folder / MANIFEST).read_text("utf-8"))
            if fields["index_format"] != FORMAT_VERSION:
                raise ValueError(f"it has format {fields['index_format']}, not {FORMAT_VERSION}")
            self.manifest = Manifest(**fields)
            self._searcher = tantivy.Index.open(str(folder / SEARCH)).searcher()
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"The index in {folder} cannot be read ({error}). Run nerc index again."
            ) from error
        self._schema, self._analyzer = schema(), self.manifest.analyzer()

    def terms(self, text: str) -> list[str]:
        return self._analyzer.analyze(composed(text))

    def rarity(self, term: str) -> float:
        """BM25's inverse document frequency."""
        n_with = self._searcher.doc_freq("words", term)
        return math.log(1 + (self._searcher.num_docs - n_with + 0.5) / (n_with + 0.5))

    def passages(
        self, terms: Iterable[str], types: Iterable[str], limit: int
    ) -> list[tuple[float, list[Sentence]]]:
        """The best passages by BM25, with their scores, of those that mention one of these kinds or types."""
        words = [(Occur.Should, Query.term_query(self._schema, "words", term, "freq")) for term in terms]
        typed = Query.const_score_query(Query.term_set_query(self._schema, "types", list(types)), 0.0)
        query = Query.boolean_query([(Occur.Must, Query.boolean_query(words)), (Occur.Must, typed)])
        found = []
        for score, address in self._searcher.search(query, limit, count=False).hits:
            stored = json.loads(bytes(self._searcher.doc(address)["sentences"][0]))
            found.append((score, [Sentence(id, text, [Mention(*m) for m in ms]) for id, text, ms in stored]))
        return found
