"""Static word vectors, the user's or learned from their text."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from nerc.arrays import Array
from nerc.features.features import quantise
from nerc.features.subwords import cluster_names
from nerc.hashing import build_table, find_all, hash_strings
from nerc.storage import storable

WIDTH = 160


@storable
@dataclass(frozen=True, eq=False)
class WordVectors:
    """Vectors and their clusters by word. A word that has none takes those of its lower case.

    Attributes
    ----------
    name : str
        What the columns that it adds are named after.
    keys, rows : ndarray
        The hash of each word, and its row of ``vectors`` and ``clusters``. Words may share a row.
    """

    name: str
    keys: Array
    rows: Array
    vectors: Array
    clusters: Array

    @classmethod
    def reduce(cls, name: str, keys: Array, rows: Array, vectors: Array) -> "WordVectors":
        """Cut vectors, the commonest words' first, down to their main dimensions, and cluster them."""
        from nerc.features.clusters import cluster, principal_components

        components = principal_components(vectors, WIDTH)
        return cls(name, keys, rows.astype(np.int32), quantise(components), cluster(components))

    def describe(self, words: pa.Table) -> tuple[dict[str, pa.Array], Array]:
        """New columns for a table of words, and a vector for each."""
        exact, lower = (find_all(self._table, hash_strings(words[name])) for name in ("word", "lower"))
        found = np.where(exact >= 0, exact, lower)
        rows, known = self.rows.take(found), (found >= 0)[:, None]
        coarse, fine = np.where(known, self.clusters.take(rows, 0), -1).T
        columns = {
            f"{self.name}_cluster": cluster_names(coarse),
            f"{self.name}_fine_cluster": cluster_names(fine),
        }
        return columns, self.vectors.take(rows, 0) * known

    @cached_property
    def _table(self) -> Array:
        return build_table(self.keys)
