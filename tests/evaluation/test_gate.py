"""The gate's rules, on made-up predictions: each document holds one entity, which a model finds or misses."""

import numpy as np
import pyarrow as pa
import pytest

from nerc.corpus import span_table
from nerc.evaluation.gate import Part, decide


def part(name, **types):
    """For each type: how many entities both models find, only the champion, only the challenger, neither."""
    labels = np.concatenate([np.repeat(label, sum(counts)) for label, counts in types.items()])
    kinds = np.concatenate([np.repeat(range(4), counts) for counts in types.values()])

    def spans(*found):
        docs = np.flatnonzero(np.isin(kinds, found))
        return span_table(docs, 0 * docs, 0 * docs + 3, pa.array(labels[docs].tolist(), pa.string()))

    return Part(name, spans(0, 1, 2, 3), spans(0, 1), spans(0, 2), np.arange(len(kinds)))


STEADY = part("old", PER=(150, 5, 5, 40))
BETTER = part("new", PER=(100, 5, 80, 15))


def test_a_real_gain_is_promoted():
    verdict = decide([STEADY, BETTER], [STEADY], changed=200)
    assert verdict.promote and [c.name for c in verdict.comparisons][:2] == ["old", "new"]


@pytest.mark.parametrize(
    ("old", "reason"),
    [
        (part("old", PER=(130, 25, 5, 40)), "does not hold up"),
        (part("old", PER=(150, 0, 30, 20), LOC=(25, 15, 0, 0)), "A type has regressed: F1 on LOC in old"),
    ],
)
def test_a_gain_on_new_documents_does_not_excuse_a_loss_on_old_ones(old, reason):
    verdict = decide([old, BETTER], [old], changed=200)
    assert not verdict.promote and reason in verdict.reasons[0]


def test_one_long_table_of_names_does_not_decide_alone():
    at = np.arange(2000)
    table = span_table(0 * at + 200, 4 * at, 4 * at + 3, pa.array(["PER"] * len(at)))
    found = [(BETTER.gold, at), (BETTER.champion, at[::2]), (BETTER.challenger, at[::4])]
    new = Part("new", *(pa.concat_tables([spans, table.take(rows)]) for spans, rows in found), np.arange(201))
    verdict = decide([STEADY, new], [STEADY], changed=2200)
    assert verdict.promote and verdict.comparisons[1].entities == 200 + 50


def test_a_rare_type_has_no_veto():
    old = part("old", PER=(150, 0, 30, 20), LOC=(2, 6, 0, 0))
    assert decide([old, BETTER], [old], changed=200).promote


def test_new_labels_cannot_be_their_own_judge():
    verdict = decide([BETTER], [part("old", PER=(10, 0, 0, 0))], changed=200)
    assert not verdict.promote and verdict.missing_entities == 20


def test_the_evidence_said_to_be_missing_is_enough():
    def verdict(scale):
        test = part("test", PER=tuple(round(scale * count) for count in (150, 10, 15, 25)))
        return decide([test], [test], changed=None)

    unsure = verdict(1)
    assert not unsure.promote and f"{unsure.missing_entities:,} more entities" in unsure.reasons[0]
    scale = 1 + unsure.missing_entities / 200
    assert verdict(1.5 * scale).promote and not verdict(scale / 1.5).promote


def test_an_equal_challenger_is_seldom_promoted():
    rng = np.random.default_rng(0)
    trials = [part("test", PER=rng.multinomial(300, [0.7, 0.1, 0.1, 0.1])) for _ in range(100)]
    assert sum(decide([trial], [trial], changed=100).promote for trial in trials) <= 6
