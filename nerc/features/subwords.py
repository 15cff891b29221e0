"""What is known of a word before any training: clusters, a vector and its usual case, from its subwords."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, string_buffers, strings, to_arrow, whole
from nerc.hashing import EMPTY, build_table, find, find_all, hash_byte, hash_strings
from nerc.kernels import kernel
from nerc.storage import storable

DATA = Path(__file__).parent / "data" / "subwords.npz"
_CASINGS = [
    "unknown",
    "lower",
    "mostly lower",
    "often lower",
    "either",
    "mostly capital",
    "capital",
    "acronym",
]
_CONTINUATION = np.uint64(0x5BD1E995)
_LONGEST_PIECE, _MOST_PIECES = 24, 4  # bytes; a word's first pieces say the most


def continuation_keys(hashes: Array) -> Array:
    """The keys of pieces that go on with a word, from the hashes of their text."""
    return hashes ^ _CONTINUATION


def cluster_names(clusters: Array) -> pa.Array:
    """Cluster numbers as text; -1 is none."""
    return _numerals().take(to_arrow(clusters + 1))


@cache
def _numerals() -> pa.Array:
    return strings(["none", *map(str, range(2000))])


@storable
@dataclass(frozen=True, eq=False)
class Subwords:
    """A table of word pieces; see ``data/CREDITS.md``. Each model keeps a copy, so it can change."""

    keys: Array
    vectors: Array
    clusters: Array
    lower_keys: Array
    casing: Array
    titles: Array

    @staticmethod
    @cache
    def bundled() -> "Subwords":
        with np.load(DATA) as arrays:
            return Subwords(**arrays)

    def describe(self, words: pa.Table) -> tuple[dict[str, pa.Array], Array]:
        """New columns for a table of words, and a vector for each."""
        pieces, lowers = self._tables
        word = whole(words["word"])
        shouted = pc.starts_with(whole(words["long_shape"]), "XXXX")
        spelled = pc.if_else(shouted, pc.utf8_capitalize(word), word)
        vectors, main, is_split = _split(*string_buffers(spelled), pieces, self.vectors)
        clusters = np.where(main[:, None] < 0, -1, self.clusters.take(main, 0))
        known = find_all(lowers, hash_strings(words["lower"]))
        titles = np.where(known < 0, -1, self.titles.take(known))
        return {
            "cluster": cluster_names(clusters[:, 0] + 1000 * is_split),
            "fine_cluster": cluster_names(clusters[:, 1]),
            "title_cluster": cluster_names(np.where(titles < 0, -1, self.clusters[:, 0][titles])),
            "casing": strings(_CASINGS).take(to_arrow(self.casing.take(known) * (known >= 0))),
        }, vectors

    @cached_property
    def _tables(self) -> tuple[Array, Array]:
        return build_table(self.keys), build_table(self.lower_keys)


@kernel(fastmath=True)
def _split(offsets: Array, data: Array, table: Array, vectors: Array) -> tuple[Array, Array, Array]:
    """Cut words into their longest known pieces: their mean vector, the longest, and if there are more."""
    count, width = len(offsets) - 1, vectors.shape[1]
    means, main, is_split = (
        np.zeros((count, width), np.int8),
        np.full(count, -1, np.int32),
        np.zeros(count, np.bool_),
    )
    total, prefixes = np.zeros(width, np.float32), np.full(_LONGEST_PIECE + 1, EMPTY)
    for word in range(count):
        at, limit, salt = offsets[word], offsets[word + 1], np.uint64(0)
        weights, longest, pieces = 0, 0, 0
        while at < limit and pieces < _MOST_PIECES:
            end, piece = min(limit, at + _LONGEST_PIECE) + 1, -1
            for i in range(at, end - 1):
                prefixes[i - at + 1] = hash_byte(prefixes[i - at], data[np.uint64(i)])
            while piece < 0 and end > at + 1:
                end -= 1
                piece = find(table, prefixes[end - at] ^ salt)
            salt, pieces = _CONTINUATION if piece >= 0 else np.uint64(0), pieces + 1
            if piece >= 0:
                length = end - at + (at == offsets[word])
                weights += length * length
                for k in range(width):
                    total[k] += np.float32(length * length) * np.float32(vectors[np.uint64(piece), k])
                if length > longest:
                    longest, main[word] = length, piece
            at = end
        if weights:
            is_split[word], share = pieces > 1, np.float32(1 / weights)
            for k in range(width):
                means[word, k], total[k] = np.int32(total[k] * share), 0
    return means, main, is_split
