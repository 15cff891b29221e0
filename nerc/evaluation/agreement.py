"""Whether a batch of new labels follows the conventions of the old ones.

A small batch with two types swapped does little visible harm on the old documents, and flatters the
challenger on its own. So the labels themselves are compared with what the champion is surest of. The limits
are loose, because good labels on another kind of text also disagree with the champion more than usual.
"""

from collections.abc import Iterable, Iterator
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
# Of the names that the champion scores at SURE or more, labels may leave this share unmarked. The share that
# may get another type is SLACK times that among all its out-of-fold predictions, within the given range.
SURE, NOT_MARKED, SLACK, OTHER_TYPE = 0.85, 0.2, 1.4, (0.1, 0.18)
# A type was left out if the labels hardly use it, and it is found in unmarked text this much more than usual.
HARDLY, UNMARKED = 0.1, 2
# The chance that one of the three checks raises a false alarm at its limit, over all files and types.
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
    mistyped, paired = _contradictions(old_gold, old_predicted)[0]
    limits = [float(np.clip(SLACK * mistyped / max(paired, 1), *OTHER_TYPE)), NOT_MARKED]
    stray = {
        k: (count + 1) / (len(old_predicted) + 1) for k, count in _unmarked(old_gold, old_predicted, usual)
    }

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
        level = FALSE_ALARM / max(len(large), 1)
        for number in large.tolist():
            gold = batch.spans.filter(to_arrow(gold_group == number))
            found = predicted.filter(to_arrow(group == number))
            faults = (
                list(_collapsed(gold, found, usual, level / max(len(usual), 1)))
                or list(_left_out(gold, found, stray, level))
                or list(_careless(gold, found, limits, level / len(limits)))
            )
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


def _left_out(gold: pa.Table, predicted: pa.Table, stray: dict[str, float], level: float) -> Iterator[str]:
    """A type that is too hard or too rare to be seen to collapse. ``stray`` is as usual, per prediction."""
    support = {label: counts.support for label, counts in score(gold, predicted).by_type.items()}
    absent = [(k, n) for k, n in _unmarked(gold, predicted, stray) if support.get(k, 0) < HARDLY * n]
    for label, count in absent:
        if binom.sf(count - 1, len(predicted), min(UNMARKED * stray[label], 1)) < level / len(absent):
            yield (
                f"{count:,} names that the champion takes for {label} are not marked, and "
                f"{support.get(label, 0):,} entities are labelled {label}"
            )


def _unmarked(gold: pa.Table, predicted: pa.Table, labels: Iterable[str]) -> list[tuple[str, int]]:
    """For each of these types, how many of its predictions touch no gold span."""
    names = labels_of(predicted)
    codes = np.delete(label_codes(predicted, names), overlapping(predicted, gold)[0])
    counts = dict(zip(names, np.bincount(codes, minlength=len(names)).tolist()))
    return [(label, counts.get(label, 0)) for label in labels]


def _careless(gold: pa.Table, predicted: pa.Table, limits: list[float], level: float) -> Iterator[str]:
    sure = predicted.filter(to_arrow(to_numpy(predicted["score"]) >= SURE))
    faults = ("given another type", "not marked")
    for fault, limit, (count, total) in zip(faults, limits, _contradictions(gold, sure)):
        if binom.sf(count - 1, total, limit) < level:
            yield f"{count:,} of {total:,} names that the champion is sure of are {fault}"


def _contradictions(gold: pa.Table, predicted: pa.Table) -> list[tuple[int, int]]:
    """The predictions of a wrong type among those of the right extent, and the unmarked ones among all."""
    kinds = match(gold, predicted)[2]
    mistyped, marked = int(np.sum(kinds == TYPE)), len(np.unique(overlapping(predicted, gold)[0]))
    return [(mistyped, mistyped + int(np.sum(kinds == CORRECT))), (len(predicted) - marked, len(predicted))]
