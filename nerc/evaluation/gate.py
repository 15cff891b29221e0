"""The decision whether a challenger replaces the champion."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_arrow, to_numpy
from nerc.corpus import span_table
from nerc.evaluation.bootstrap import Difference, paired_bootstrap
from nerc.evaluation.matching import label_codes, labels_of
from nerc.evaluation.scores import score

# Fewer entities than this, in a comparison or in a change to the corpus, are too little evidence.
MIN_ENTITIES = 30
# The bootstrap needs this many independent documents.
MIN_UNITS = 6
# A type is well supported with this many entities, and has regressed if it clearly lost this much F1.
TYPE_SUPPORT, TYPE_LOSS = 30, 0.02
# A loss of this much F1 overall counts even when it could be chance.
TOLERANCE = 0.01
# A document counts up to this many times the median document's entities, or up to the floor if that is more.
CAP_FACTOR, CAP_FLOOR = 2, 50


@dataclass(frozen=True)
class Part:
    """Documents that neither model trained on, with their gold spans and both models' predictions.

    ``units`` gives each document's unit, as ``folds.units`` does.
    """

    name: str
    gold: pa.Table
    champion: pa.Table
    challenger: pa.Table
    units: Array

    def only(self, labels: Sequence[str]) -> "Part":
        """The part without the spans of other types."""
        tables = {key: _of_types(getattr(self, key), labels) for key in ("gold", "champion", "challenger")}
        return replace(self, **tables)

    def annotated(self) -> "Part":
        """The part without the types that its labels do not use, about which it says nothing."""
        return self.only(labels_of(self.gold))

    def capped(self) -> "Part":
        """The part with outsize documents cut short, since one long table of names would decide alone."""
        doc, start = (to_numpy(self.gold[column]) for column in ("doc", "start"))
        cap = max(CAP_FLOOR, int(CAP_FACTOR * np.median(np.unique(doc, return_counts=True)[1])))
        first_beyond = np.arange(len(doc)) - np.searchsorted(doc, doc) == cap
        ends = np.full(len(self.units), np.inf)
        ends[doc[first_beyond]] = start[first_beyond]

        def cut(spans: pa.Table) -> pa.Table:
            return spans.filter(to_arrow(to_numpy(spans["start"]) < ends[to_numpy(spans["doc"])]))

        return replace(
            self, gold=cut(self.gold), champion=cut(self.champion), challenger=cut(self.challenger)
        )

    def difference(self) -> Difference:
        return paired_bootstrap(self.gold, self.challenger, self.champion, self.units)


@dataclass(frozen=True)
class Comparison:
    """Both models' F1 on a part, from 0 to 1, and the 95% interval of the challenger's gain."""

    name: str
    entities: int
    units: int
    champion: float
    challenger: float
    gain: float
    low: float
    high: float

    @classmethod
    def of(cls, part: Part) -> "Comparison":
        found = part.difference()
        f1 = [score(part.gold, spans).total.f1 for spans in (part.champion, part.challenger)]
        return cls(part.name, len(part.gold), found.units, f1[0], f1[1], found.gain, found.low, found.high)

    @property
    def clearly_worse(self) -> bool:
        return self.units >= MIN_UNITS and self.high < 0

    def __str__(self) -> str:
        return (
            f"F1 on {self.name} goes from {100 * self.champion:.1f} to {100 * self.challenger:.1f} "
            f"(95% interval of the change: {100 * self.low:+.1f} to {100 * self.high:+.1f})"
        )


@dataclass(frozen=True)
class Verdict:
    """``missing_entities`` is how many more are needed, or roughly so, when evidence is all that lacks."""

    promote: bool
    reasons: list[str]
    comparisons: list[Comparison] = field(default_factory=list)
    missing_entities: int | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def decide(
    judges: Sequence[Part], guards: Sequence[Part], changed: int | None, objections: Sequence[str] = ()
) -> Verdict:
    """Promote for a real gain on the judges together, unless anything speaks against it.

    Parameters
    ----------
    judges : sequence of Part
        Where the gain must show. No well-supported type may regress on them.
    guards : sequence of Part
        Documents with labels that were trusted before this change. The challenger must hold up on each.
    changed : int or None
        The entities added, edited or removed since the champion; None if its settings changed as well.
    objections : sequence of str
        Other reasons to keep the champion, such as those of ``agreement.disagreements``.
    """
    judges, guards = ([p.annotated().capped() for p in parts if len(p.gold)] for parts in (judges, guards))
    pooled = _pooled(judges)
    parts = {part.name: part for part in (*guards, *judges, pooled)}
    compared = {name: Comparison.of(part) for name, part in parts.items() if len(part.gold)}
    shown = list(compared.values())

    against = list(objections)
    for guard in guards:
        overall = compared[guard.name]
        if overall.clearly_worse or (overall.gain < -TOLERANCE and overall.entities >= MIN_ENTITIES):
            against.append(f"The challenger does not hold up: {overall}.")
    for part in {part.name: part for part in (*guards, pooled)}.values():
        against += [f"A type has regressed: {lost}." for lost in _regressed_types(part)]
    if changed is not None and changed < MIN_ENTITIES:
        missing = MIN_ENTITIES - changed
        reason = (
            f"Too little evidence: {changed} entities are new or changed, not counting copies of old "
            f"documents. At least {missing} more are needed."
        )
        return Verdict(False, [*objections, reason], shown, missing)
    if against:
        return Verdict(False, against, shown)
    if missing := max(0, MIN_ENTITIES - sum(len(guard.gold) for guard in guards)):
        reason = (
            "Too little evidence: new labels cannot be their own judge, and the old documents and test set "
            f"hold only {MIN_ENTITIES - missing} entities that can. At least {missing} more are needed: keep "
            "the old documents in the corpus, or give a test set."
        )
        return Verdict(False, [reason], shown, missing)
    return replace(_weigh(Comparison.of(pooled), changed), comparisons=shown)


def _weigh(result: Comparison, changed: int | None) -> Verdict:
    """The verdict when nothing speaks against the challenger."""
    if result.entities < MIN_ENTITIES or result.units < MIN_UNITS:
        each = result.entities / max(result.units, 1)
        missing = max(MIN_ENTITIES - result.entities, math.ceil((MIN_UNITS - result.units) * each))
        reason = (
            f"Too little evidence: the models can be compared on {result.entities} entities in "
            f"{result.units} unseen documents, and that takes {MIN_ENTITIES} in {MIN_UNITS}. "
            f"At least {missing} more are needed."
        )
        return Verdict(False, [reason], missing_entities=missing)
    if result.low > 0:
        return Verdict(True, [f"The gain is real: {result}.", "No well-supported type has regressed."])
    if result.gain <= 0:
        return Verdict(False, [f"There is no gain: {result}."])
    # The gain must grow by this factor, or the interval, which goes with the root of the data, shrink by it.
    factor = (result.gain - result.low) / result.gain
    if changed is None:
        needed, what = result.entities * (factor**2 - 1), "to compare on"
    else:
        needed, what = changed * (factor - 1), "labelled like these"
    missing = _roughly(needed)
    reason = f"Too little evidence: {result}. Roughly {missing:,} more entities {what} would settle it."
    return Verdict(False, [reason], missing_entities=missing)


def _regressed_types(part: Part) -> Iterator[Comparison]:
    for label, counts in score(part.gold, part.champion).by_type.items():
        if counts.support >= TYPE_SUPPORT:
            found = Comparison.of(replace(part.only([label]), name=f"{label} in {part.name}"))
            if found.clearly_worse and found.gain <= -TYPE_LOSS:
                yield found


def _pooled(parts: Sequence[Part]) -> Part:
    """The parts as one, whose documents and units are numbered through."""
    docs = np.cumsum([0, *(len(part.units) for part in parts)]).tolist()

    def joined(key: str) -> pa.Table:
        tables = [span_table()]
        for part, first in zip(parts, docs):
            spans = getattr(part, key)
            doc, start, end = (to_numpy(spans[column]) for column in ("doc", "start", "end"))
            tables.append(span_table(doc + first, start, end, spans["label"]))
        return pa.concat_tables(tables)

    units = np.concatenate([np.empty(0, np.int64), *(part.units + first for part, first in zip(parts, docs))])
    name = parts[0].name if len(parts) == 1 else "all unseen documents"
    return Part(name, joined("gold"), joined("champion"), joined("challenger"), units)


def _of_types(spans: pa.Table, labels: Sequence[str]) -> pa.Table:
    present = labels_of(spans)
    wanted = np.array([label in labels for label in present], np.bool_)
    return spans.filter(to_arrow(wanted[label_codes(spans, present)])) if present else spans


def _roughly(value: float) -> int:
    """Rounded up to two digits."""
    step = 10 ** max(len(str(int(value))) - 2, 1)
    return int(max(math.ceil(value / step), 1) * step)
