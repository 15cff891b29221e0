"""The check of a batch's labels, against a made-up champion whose predictions are the true types."""

import numpy as np
import pyarrow as pa
import pytest

from nerc.corpus import Corpus, span_table
from nerc.evaluation.agreement import disagreements

TRUE = ["PER"] * 60 + ["LOC"] * 60 + ["MISC"] * 12


def spans(labels, score=None):
    """A span in each document whose label is not None."""
    docs = np.array([i for i, label in enumerate(labels) if label])
    scores = None if score is None else np.full(len(docs), score, np.float32)
    return span_table(docs, 0 * docs, 0 * docs + 3, pa.array(list(filter(None, labels))), scores)


def faults(labels, known=True):
    # On its own labels, two in three of the champion's MISC were really PER.
    old_gold, old_predicted = spans(TRUE[:124] + ["PER"] * 8), spans(TRUE)
    batch = Corpus.from_texts(["Zed"] * len(TRUE), spans(labels))
    return disagreements(batch, spans(TRUE, 0.95), np.full(len(TRUE), known), old_gold, old_predicted)


def renamed(**names):
    return [names.get(label, label) for label in TRUE]


def test_a_few_slips_and_a_new_type_for_unknown_names_are_accepted():
    assert faults([None] * 4 + ["LOC"] * 6 + TRUE[10:]) == []
    assert faults(renamed(PER="DRUG"), known=False) == []


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (renamed(PER="LOC", LOC="PER"), "takes for LOC, 60 are labelled PER"),
        (renamed(PER="PERSON"), "takes for PER, 60 are labelled PERSON"),
        (renamed(MISC=None), "12 names that the champion takes for MISC are not marked"),
        ([label if i % 2 else None for i, label in enumerate(TRUE)], "66 of 132 names"),
        ([label if i % 3 else "MISC" for i, label in enumerate(TRUE)], "40 of 132 names"),
    ],
    ids=["swapped", "renamed", "a hard type left out", "half missed", "a third mistyped"],
)
def test_wrong_labels_are_named(labels, message):
    assert message in faults(labels)[0]
