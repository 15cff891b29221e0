"""A frozen pretrained encoder's word states, as features."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from nerc.arrays import Array
from nerc.corpus import Corpus
from nerc.errors import import_extra
from nerc.features.features import quantise
from nerc.storage import storable

if TYPE_CHECKING:
    from nerc.features.transformer import Transformer

_SAMPLE_TOKENS = 2000


@storable
@dataclass(frozen=True, eq=False)
class Encoder:
    """Which encoder a model needs, and how its states are standardised. The weights are not saved."""

    name: str
    revision: str | None
    layers: int
    mean: Array
    spread: Array

    @classmethod
    def build(cls, spec: str, corpus: Corpus) -> "Encoder":
        """The encoder for ``NAME``, or ``NAME:LAYERS`` to choose how many of its layers to run."""
        name, _, depth = spec.rpartition(":") if spec.rpartition(":")[2].isdigit() else (spec, "", "")
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        transformer = _transformer(name, None, int(depth) if depth else None)
        opening = corpus.take(
            np.arange(max(1, int(np.searchsorted(corpus.document_edges, _SAMPLE_TOKENS)) - 1))
        )
        sample = np.concatenate([states for _, states in transformer.states(opening)])
        spread = sample.std(axis=0) if len(sample) > 1 else np.ones(sample.shape[1], np.float32)
        return cls(name, transformer.revision, transformer.layers, sample.mean(axis=0), spread + 1e-4)

    def __call__(self, corpus: Corpus) -> Array:
        """A row of quantised, standardised states per token."""
        result = np.empty((len(corpus.tokens), len(self.mean)), np.int8)
        for first, states in _transformer(self.name, self.revision, self.layers).states(corpus):
            result[first : first + len(states)] = quantise((states - self.mean) / self.spread)
        return result


_loaded: list[tuple[str, "Transformer"]] = []


def _transformer(name: str, revision: str | None, layers: int | None) -> "Transformer":
    """The transformer, loaded once however many models use it in a row."""
    for known, loaded in _loaded:
        if (known, loaded.revision, loaded.layers) == (name, revision, layers):
            return loaded
    import_extra("torch", "encoder")
    import_extra("transformers", "encoder")
    from nerc.features.transformer import Transformer

    _loaded[:] = [(name, Transformer(name, revision, layers))]
    return _loaded[0][1]
