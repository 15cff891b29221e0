"""Splitting a corpus for cross-validation, so that text which belongs together stays together."""

import numpy as np
import pyarrow.compute as pc

from nerc.arrays import Array, to_numpy
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.evaluation.matching import label_codes

# Long blocks keep a story's names out of the training side, but a short file needs many blocks. As edges
# may not depend on the file's length, blocks grow along the file: by a sentence every _GROWTH, to _LONGEST.
_GROWTH = 20
_LONGEST = 40


def units(corpus: Corpus) -> Array:
    """A number from 0 for each document; documents with the same number are never separated.

    Identical documents share a unit. In a file without document marks a unit is a block of consecutive
    sentences, and adding text to the file moves no edge. A repeated sentence does not join its blocks.
    """
    continues = corpus.continues
    owner = np.arange(len(corpus))
    running = continues | np.append(continues[1:], False)[: len(corpus)]
    whole = np.flatnonzero(~running)
    _, first, copies = np.unique(corpus.fingerprints[whole], return_index=True, return_inverse=True)
    owner[whole] = whole[first][copies]
    owner[running] = np.maximum.accumulate(np.where(_opens_block(corpus), owner, 0))[running]
    return np.unique(owner, return_inverse=True)[1]


def _opens_block(corpus: Corpus) -> Array:
    """For each document, whether a block starts there.

    The text around an edge decides it, so a sentence put in or taken out disturbs little but its own block.
    """
    opens = ~corpus.continues
    rows = np.arange(len(corpus))
    # Earlier files count as well, or a folder of short files would be cut into single sentences.
    position = rows - np.maximum.accumulate(np.where(opens, rows, 0)) + _GROWTH * (np.cumsum(opens) - 1)
    size = np.clip(position / _GROWTH, 1, _LONGEST)
    prints = corpus.fingerprints
    chance = (np.roll(prints, 1) * np.uint64(0x9E3779B97F4A7C15) + prints) / 2.0**64
    opens |= chance * size <= 1
    # Chance alone would now and then leave a block large enough to unbalance the folds.
    since = rows - np.maximum.accumulate(np.where(opens, rows, 0))
    return opens | (since % (2 * size[rows - since]).astype(np.int64) == 0)


def assign_folds(corpus: Corpus, folds: int, seed: int = 0) -> Array:
    """The fold of each document, from 0. Folds get like shares of the text and of each entity type."""
    if folds < 2:
        raise UserError(f"Cross-validation needs 2 folds or more, not {folds}. Use --folds 0 to skip it.")
    unit = units(corpus)
    n_units = int(unit.max(initial=-1)) + 1
    span_units = unit[to_numpy(corpus.spans["doc"])]
    labelled = len(np.unique(span_units))
    if labelled < folds:
        fewer = f"--folds {labelled} or " if labelled > 1 else ""
        raise UserError(
            f"{folds} folds need at least {folds} distinct documents (or blocks of sentences) with entities, "
            f"and the corpus has {labelled}. Use {fewer}--folds 0 to skip cross-validation."
        )
    shares = np.zeros((n_units, len(corpus.labels) + 1))
    np.add.at(shares, (span_units, label_codes(corpus.spans, corpus.labels)), 1)
    shares[:, -1] = np.bincount(unit, to_numpy(pc.utf8_length(corpus.documents["text"])) + 1)
    shares /= shares.sum(axis=0)

    # The units that weigh most on some type go first, each to the fold that has least of what it brings.
    # The jitter is what makes two seeds give different folds.
    weight = shares.max(axis=1) * np.random.default_rng(seed).uniform(0.5, 1, n_units)
    loads = np.zeros((folds, shares.shape[1]))
    fold = np.empty(n_units, np.int32)
    for rank, i in enumerate(np.lexsort((-weight, ~shares[:, :-1].any(axis=1))).tolist()):
        fold[i] = rank if rank < folds else (loads * shares[i]).sum(axis=1).argmin()
        loads[fold[i]] += shares[i]
    return fold[unit]
