"""Whether a batch of new labels follows the conventions of the old ones.

A small batch with two types swapped does little visible harm on the old documents, and flatters the
challenger on its own. So the labels themselves are compared with what the champion is surest of. The limits
are loose, because good labels on another kind of text also disagree with the champion more than usual.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.stats import binom

from nerc.arrays import Array, to_arrow, to_numpy
from nerc.corpus import Corpus
from nerc.evaluation.matching import CORRECT, TYPE, label_codes, labels_of, match, overlapping
from nerc.evaluation.scores import NO_ENTITY, confusion, score

# A type has collapsed when the labels confirm under this share of what they usually do.
COLLAPSE = 1 / 3
# The labels must give the same type to this share of the names that the champion scores at SURE or more.
SURE, SAME_TYPE = 0.9, 0.75
# The chance of a false alarm, over all files and types together.
FALSE_ALARM = 0.05


def disagreements(
    batch: Corpus, predicted: pa.Table, known_name: Array, old_gold: pa.Table, old_predicted: pa.Table
) -> list[str]:
    """What is wrong with the batch's labels, file by file or else as a whole.

    Parameters
    ----------
    predicted : pyarrow.Table
        The champion's spans in the batch, with ``score``.
    known_name : ndarray of bool
        For each of them, whether the champion trained on an entity with that text.
    old_gold, old_predicted : pyarrow.Table
        Its own labels and out-of-fold predictions, which show how well it usually agrees.
    """
    usual = {k: c.precision for k, c in score(old_gold, old_predicted).by_type.items() if c.support}
    same, paired = _same_type(old_gold, old_predicted)
    least_same = min(SAME_TYPE, 0.9 * same / max(paired, 1))

    # The champion cannot help giving an old type to the names of a new one.
    labels = labels_of(batch.spans)
    novel = ~np.isin(labels, list(usual))[label_codes(batch.spans, labels)]
    excused = np.zeros(len(predicted), np.bool_)
    excused[overlapping(predicted, batch.spans.filter(to_arrow(novel)))[0]] = True
    predicted = predicted.filter(to_arrow(~excused | known_name))

    def check(groups: Array, names: list[str]) -> Iterator[str]:
        gold_group, group = (groups[to_numpy(spans["doc"])] for spans in (batch.spans, predicted))
        # Fewer predictions than this can show nothing, and a corpus may be a million small files.
        large = np.flatnonzero(np.bincount(group, minlength=len(names)) >= 10)
        level = FALSE_ALARM / max(len(large) * (len(usual) + 1), 1)
        for number in large.tolist():
            gold = batch.spans.filter(to_arrow(gold_group == number))
            found = predicted.filter(to_arrow(group == number))
            faults = list(_collapsed(gold, found, usual, level)) or _mistyped(gold, found, least_same, level)
            yield from (f"In {names[number]}, {fault}." for fault in faults)

    by_file: list[str] = []
    if "source" in batch.documents.column_names:
        files, groups = np.unique(
            [s or "" for s in batch.documents["source"].to_pylist()], return_inverse=True
        )
        by_file = list(check(groups, [f"the new documents of {Path(file).name}" for file in files]))
    return by_file or list(check(np.zeros(len(batch), np.int64), ["the new documents"]))


def _collapsed(gold: pa.Table, predicted: pa.Table, usual: dict[str, float], level: float) -> Iterator[str]:
    """The types that were swapped, renamed or left out, going by the surer half of each one's predictions."""
    labels = labels_of(predicted)
    codes, scores = label_codes(predicted, labels), to_numpy(predicted["score"])
    medians = np.array([np.median(scores[codes == code]) for code in range(len(labels))])
    names, matrix = confusion(gold, predicted.filter(to_arrow(scores >= medians[codes])))
    for label in labels:
        column = matrix[:, names.index(label)]
        confirmed, instead = column[names.index(label)], names[column.argmax()]
        if binom.cdf(confirmed, column.sum(), COLLAPSE * usual.get(label, 0)) < level:
            how = "are not marked" if instead == NO_ENTITY else f"are labelled {instead}"
            yield (
                f"of {column.sum():,} names that the champion clearly takes for {label}, {column.max():,} "
                f"{how} and {confirmed:,} are labelled {label}"
            )


def _mistyped(gold: pa.Table, predicted: pa.Table, least: float, level: float) -> list[str]:
    same, paired = _same_type(gold, predicted.filter(to_arrow(to_numpy(predicted["score"]) >= SURE)))
    if not paired or binom.cdf(same, paired, least) >= level:
        return []
    return [f"{paired - same:,} of {paired:,} names that the champion is sure of are given another type"]


def _same_type(gold: pa.Table, predicted: pa.Table) -> tuple[int, int]:
    """Of the predictions with a gold span's extent: how many have its type, and how many there are."""
    kinds = match(gold, predicted)[2]
    return int(np.sum(kinds == CORRECT)), int(np.sum((kinds == CORRECT) | (kinds == TYPE)))
