"""From a corpus to its features, the same way in training and in tagging."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from nerc.corpus import Corpus, Tokenizer
from nerc.features.bases import Bases
from nerc.features.context import context_columns
from nerc.features.encoder import Encoder
from nerc.features.features import Features
from nerc.features.subwords import Subwords
from nerc.features.vectors import WordVectors
from nerc.features.words import word_table
from nerc.settings import Settings
from nerc.storage import storable


@storable
@dataclass(frozen=True)
class Frontend:
    """Everything a model does before its learner. It reads no labels, so all folds share its output.

    Attributes
    ----------
    lexicons : list
        What adds clusters and vectors to the table of words.
    encoder : Encoder or None
        Gives every token a state.
    teacher_encoder : Encoder or None
        Takes its place when there is unlabelled text. It then serves only the teacher, in training.
    """

    lang: str
    tokenizer: Tokenizer
    bases: Bases
    lexicons: list[Subwords | WordVectors]
    encoder: Encoder | None = None
    teacher_encoder: Encoder | None = None

    @classmethod
    def build(cls, corpus: Corpus, settings: Settings) -> "Frontend":
        """The front end for a training corpus."""
        from nerc.features.unlabelled import VECTOR_TOKENS, read_unlabelled
        from nerc.features.vector_sources import learn_vectors, read_vectors
        from nerc.rules.language import recognise_language

        lang = settings.lang or recognise_language(corpus)
        tokenizer = Tokenizer() if corpus.given_tokens is None else Tokenizer.like(corpus.tokens["word"])
        bases = Bases.build(settings, lang)
        lexicons: list[Subwords | WordVectors] = [Subwords.bundled()]
        if settings.vectors:
            lexicons.append(read_vectors(settings.vectors))
        encoder = Encoder.build(settings.encoder, corpus.tokenized(tokenizer)) if settings.encoder else None
        if not settings.unlabelled:
            return cls(lang, tokenizer, bases, lexicons, encoder)
        if learned := learn_vectors(read_unlabelled(settings.unlabelled, tokenizer, VECTOR_TOKENS)):
            lexicons.append(learned)
        return cls(lang, tokenizer, bases, lexicons, teacher_encoder=encoder)

    def supplied(self, base: str | Sequence[str]) -> "Frontend":
        """The front end with outside base taggers named again; see ``Bases.supplied``."""
        return replace(self, bases=self.bases.supplied(base))

    def run_bases(self, corpus: Corpus, training: bool = False) -> Corpus:
        """Tokenise, and add the base taggers' output as token columns."""
        return self.bases.annotate(corpus.tokenized(self.tokenizer), training)

    def extract(self, corpus: Corpus) -> Features:
        """The features of a corpus that has been through ``run_bases``."""
        words = word_table(corpus.vocabulary)
        columns, vectors = dict(zip(words.column_names, words.columns)), []
        for lexicon in self.lexicons:
            added, rows = lexicon.describe(words)
            columns |= added
            vectors.append(rows)
        return Features(
            corpus.with_columns(context_columns(corpus, words)),
            pa.Table.from_arrays(list(columns.values()), list(columns)),
            np.hstack(vectors),
            self.encoder(corpus) if self.encoder else None,
        )

    def extract_for_training(self, corpus: Corpus, settings: Settings) -> Features:
        """Like ``extract``, with the features of the unlabelled text if the settings name any."""
        if not settings.unlabelled:
            return self.extract(corpus)
        from nerc.features.unlabelled import TAUGHT_TOKENS, read_unlabelled

        teacher = replace(self, encoder=self.teacher_encoder)
        text = read_unlabelled(settings.unlabelled, self.tokenizer, TAUGHT_TOKENS)
        return replace(teacher.extract(corpus), unlabelled=teacher(text))

    def __call__(self, corpus: Corpus) -> Features:
        return self.extract(self.run_bases(corpus))
