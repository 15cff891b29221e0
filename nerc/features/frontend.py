"""From a corpus to its features, the same way in training and in tagging."""

from dataclasses import dataclass

from nerc.corpus import Corpus, Tokenizer
from nerc.features.bases import Bases
from nerc.features.context import context_columns
from nerc.features.features import Features
from nerc.features.words import word_table
from nerc.settings import Settings
from nerc.storage import storable


@storable
@dataclass(frozen=True)
class Frontend:
    """Everything a model does before its learner. It reads no labels, so all folds share its output."""

    lang: str
    tokenizer: Tokenizer
    bases: Bases

    @classmethod
    def build(cls, corpus: Corpus, settings: Settings) -> "Frontend":
        """The front end for a training corpus."""
        from nerc.rules.language import recognise_language

        lang = settings.lang or recognise_language(corpus)
        tokenizer = Tokenizer() if corpus.given_tokens is None else Tokenizer.like(corpus.tokens["word"])
        return cls(lang, tokenizer, Bases.build(settings, lang))

    def run_bases(self, corpus: Corpus) -> Corpus:
        """Tokenise, and add the base taggers' output as token columns."""
        return self.bases.annotate(corpus.tokenized(self.tokenizer))

    def extract(self, corpus: Corpus) -> Features:
        """The features of a corpus that has been through ``run_bases``."""
        words = word_table(corpus.vocabulary)
        return Features(corpus.with_columns(context_columns(corpus, words)), words)

    def __call__(self, corpus: Corpus) -> Features:
        return self.extract(self.run_bases(corpus))
