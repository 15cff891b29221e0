"""Part-of-speech taggers: learned from a column of tags, or borrowed from spaCy."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from nerc.arrays import coded, strings, to_numpy, whole
from nerc.bases.checksums import content_digest
from nerc.bases.pipelines import load_spacy, spacy_digest
from nerc.bases.specs import anchored
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.features.features import Features
from nerc.features.words import word_table
from nerc.storage import storable

_SPACY = "spacy:"


class PosTagger(Protocol):
    def tag(self, corpus: Corpus) -> pa.DictionaryArray:
        """A tag per token."""
        ...


def has_pos(corpus: Corpus) -> bool:
    """Whether the corpus came with part-of-speech tags, and not just a placeholder in their column."""
    return "pos" in corpus.tokens.column_names and len(np.unique(to_numpy(corpus.tokens["pos"]))) > 2


@storable
@dataclass(frozen=True)
class LearnedTagger:
    """The sequence learner, trained on a corpus's ``pos`` column."""

    names: list[str]
    predictor: Any

    @classmethod
    def fit(cls, corpus: Corpus, seed: int = 0, passes: int = 8) -> "LearnedTagger":
        from nerc.learners.sequence.tokens import TokenClassifier

        column = whole(corpus.tokens["pos"])
        given = np.array(column.dictionary.to_pylist(), object)
        used, codes = np.unique(to_numpy(column), return_inverse=True)
        names, order = np.unique(given[used], return_inverse=True)
        learner = TokenClassifier(passes=passes, random_state=seed).fit(
            _bare(corpus), order[codes], names.tolist()
        )
        return cls(names.tolist(), learner.predictor_)

    def tag(self, corpus: Corpus) -> pa.DictionaryArray:
        return coded(self.predictor.predict(_bare(corpus)), self.names)


@storable
@dataclass(frozen=True)
class SpacyTagger:
    """A spaCy pipeline's fine tags, or its Universal ones, for our tokens."""

    pipeline: str

    def tag(self, corpus: Corpus) -> pa.DictionaryArray:
        from spacy.tokens import Doc

        nlp, edges = load_spacy(self.pipeline), corpus.sentence_edges.tolist()
        words = [word or "_" for word in corpus.tokens["word"].to_pylist()]
        docs = (Doc(nlp.vocab, words[first:stop]) for first, stop in zip(edges, edges[1:]))
        unused = [name for name in nlp.pipe_names if name in ("parser", "ner", "lemmatizer")]
        tags = [token.tag_ or token.pos_ for doc in nlp.pipe(docs, disable=unused) for token in doc]
        if tags and not any(tags):
            raise UserError(f"The spaCy pipeline {self.pipeline} has no part-of-speech tagger.")
        return strings(tags).dictionary_encode()


def tagger_for(source: str, seed: int) -> PosTagger:
    """The tagger for ``--pos-corpus``: a treebank's path, or ``spacy:PIPELINE``."""
    from nerc import formats

    if source.startswith(_SPACY):
        tagger = SpacyTagger(anchored(source.removeprefix(_SPACY)))
        load_spacy(tagger.pipeline)
        return tagger
    treebank = formats.read(source)
    if not has_pos(treebank):
        raise UserError(
            f"{source} has no column of part-of-speech tags. Name a CoNLL-U file, or word and tag columns."
        )
    return LearnedTagger.fit(treebank, seed)


def source_digest(source: str) -> str:
    return (
        spacy_digest(source.removeprefix(_SPACY)) if source.startswith(_SPACY) else content_digest([source])
    )


def _bare(corpus: Corpus) -> Features:
    """The words alone, so that the tagger works wherever raw text does."""
    tokens = corpus.tokens.select(["doc", "sentence", "start", "end", "word"])
    return Features(Corpus(corpus.documents, given_tokens=tokens), word_table(corpus.vocabulary))
