"""A corpus with everything that the front end knows about it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, to_arrow, to_numpy, whole
from nerc.corpus import Corpus
from nerc.hashing import hash_strings

# Vectors and states are standardised and kept as bytes; this many steps make one standard deviation.
STEPS_PER_UNIT = 32


def quantise(values: Array) -> Array:
    return np.clip(np.rint(values * STEPS_PER_UNIT), -127, 127).astype(np.int8)


def dequantise(values: Array) -> Array:
    return values * np.float32(1 / STEPS_PER_UNIT)


@dataclass(frozen=True, eq=False)
class Features:
    """The input of every learner. Nothing here but ``corpus.spans`` depends on labels, so folds share it.

    Attributes
    ----------
    corpus : Corpus
        Its tokens carry the per-token features: a ``base_NAME`` column of BIOES tags for each base
        tagger, the gazetteer tags, and the words around other mentions.
    words : pyarrow.Table
        A row per entry of ``corpus.vocabulary``: ``word``, ``lower``, ``shape``, affixes and so on, as text.
    vectors : int8 ndarray of shape (n_words, width), or None
        Static word vectors.
    states : int8 ndarray of shape (n_tokens, width), or None
        An encoder's word states.
    unlabelled : Features or None
        In training, the same for the user's unlabelled text.
    taught : int
        How many documents, at the end, have a teacher's spans instead of gold ones.
    """

    corpus: Corpus
    words: pa.Table
    vectors: Array | None = None
    states: Array | None = None
    unlabelled: "Features | None" = None
    taught: int = 0

    @cached_property
    def bases(self) -> list[str]:
        """The token columns that hold base taggers' output, in the order of ``--base``."""
        return [name for name in self.corpus.tokens.column_names if name.startswith("base_")]

    @property
    def contexts(self) -> list[str]:
        """The token columns that describe a word's other mentions."""
        return [name for name in self.corpus.tokens.column_names if name.startswith("context_")]

    @cached_property
    def sentences(self) -> Array:
        """The sentence of each token."""
        return to_numpy(self.corpus.tokens["sentence"])

    @cached_property
    def word_columns(self) -> dict[str, int]:
        """The place of each column of ``words``."""
        return {name: place for place, name in enumerate(self.words.column_names)}

    @cached_property
    def word_hashes(self) -> Array:
        """The hashes of ``words``, a row per column. A last 0 in each row is for beyond a sentence's edge."""
        hashes = np.zeros((self.words.num_columns, len(self.words) + 1), np.uint64)
        texts = pa.concat_arrays([chunk for column in self.words.columns for chunk in column.chunks])
        hashes[:, :-1] = hash_strings(texts).reshape(len(hashes), -1)
        return hashes

    def hashes(self, name: str) -> Array:
        """The hash of each row of a words column, or of each dictionary entry of a token column."""
        return self.coded(name)[1]

    def coded(self, name: str) -> tuple[Array, Array]:
        """Each token's code in a column of the words or the tokens, and the hash of each code's text."""
        if name not in self._coded:
            if name in self.word_columns:
                self._coded[name] = self.corpus.word_ids, self.word_hashes[self.word_columns[name], :-1]
            else:
                column = whole(self.corpus.tokens[name])
                self._coded[name] = to_numpy(column), hash_strings(column.dictionary)
        return self._coded[name]

    @cached_property
    def _coded(self) -> dict[str, tuple[Array, Array]]:
        return {}

    def tagged(self, base: str) -> Array:
        """For each token, whether a base tagger puts it in an entity."""
        column = whole(self.corpus.tokens[base])
        return np.array([tag != "O" for tag in column.dictionary.to_pylist()], np.bool_).take(
            to_numpy(column)
        )

    def take(self, docs: Array | Sequence[int]) -> "Features":
        """The features of these documents."""
        docs = np.asarray(docs, np.int64)
        states = None if self.states is None else self.states[self.corpus.token_rows(docs)]
        taught = int((docs >= len(self.corpus) - self.taught).sum())
        return replace(self, corpus=self.corpus.take(docs), states=states, taught=taught)

    def with_taught(self, other: "Features") -> "Features":
        """These documents and then the other's, whose spans are a teacher's, without encoder states."""
        corpus = Corpus.concat([self.corpus, other.corpus])
        words = pa.concat_tables([self.words, other.words])
        rows = pc.index_in(corpus.vocabulary, whole(words["word"]))
        vectors = None
        if self.vectors is not None and other.vectors is not None:
            vectors = np.concatenate([self.vectors, other.vectors])[to_numpy(rows)]
        return Features(corpus, words.take(rows).combine_chunks(), vectors, taught=len(other.corpus))

    def save(self, folder: Path) -> None:
        """Write the corpus's tables and ``words.parquet``, which joins ``tokens.parquet`` on ``word``."""
        import pyarrow.parquet as pq

        self.corpus.save(folder)
        words = (
            self.words if self.vectors is None else self.words.append_column("vector", _rows(self.vectors))
        )
        pq.write_table(words, folder / "words.parquet")
        if self.states is not None:
            states = pa.table({"state": _rows(self.states)})
            pq.write_table(states, folder / "states.parquet", use_dictionary=False, row_group_size=16384)
        if self.unlabelled is not None:
            self.unlabelled.save(folder / "unlabelled")

    @classmethod
    def load(cls, folder: Path) -> "Features":
        import pyarrow.parquet as pq

        corpus = Corpus.load(folder)
        words = pq.ParquetFile(folder / "words.parquet").read()
        words = words.take(pc.index_in(corpus.vocabulary, whole(words["word"]))).combine_chunks()
        vectors = states = None
        if "vector" in words.column_names:
            vectors, words = _matrix(whole(words["vector"])), words.drop_columns("vector")
        if (folder / "states.parquet").exists():
            batches = pq.ParquetFile(folder / "states.parquet").iter_batches(16384)
            states = np.concatenate([_matrix(batch["state"]) for batch in batches])
        unlabelled = cls.load(folder / "unlabelled") if (folder / "unlabelled").is_dir() else None
        return cls(corpus, words, vectors, states, unlabelled)


def _rows(matrix: Array) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(to_arrow(matrix.ravel()), matrix.shape[1])


def _matrix(rows: pa.Array) -> Array:
    return to_numpy(rows.flatten()).reshape(len(rows), rows.type.list_size)
