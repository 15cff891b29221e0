"""The columnar corpus that every stage takes, and the tagger protocol over it."""

from nerc.corpus.corpus import Corpus, Tagger
from nerc.corpus.spans import outermost, span_table
from nerc.corpus.tokenizer import Tokenizer

__all__ = ["Corpus", "Tagger", "Tokenizer", "outermost", "span_table"]
