from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerc.corpus import span_table
from nerc.evaluation.scores import Counts, Scores, confusion, lenient_scores, score


def table(rows):
    return span_table(*zip(*rows))


ROWS = st.lists(
    st.tuples(st.integers(0, 1), st.integers(0, 6), st.integers(1, 3), st.sampled_from("AB")).map(
        lambda row: (row[0], row[1], row[1] + row[2], row[3])
    ),
    max_size=12,
)


@given(ROWS, ROWS)
def test_strict_counts_are_those_of_multisets_even_when_spans_nest_and_repeat(gold, predicted):
    right = (Counter(gold) & Counter(predicted)).total()
    assert score(table(gold), table(predicted)).total == Counts(
        right, len(predicted) - right, len(gold) - right
    )


@given(ROWS, ROWS)
def test_confusion_adds_up_to_the_scores(gold, predicted):
    names, matrix = confusion(table(gold), table(predicted))
    by_type = score(table(gold), table(predicted)).by_type
    for i, label in enumerate(names[:-1]):
        right = matrix[i, i]
        assert by_type[label] == Counts(right, matrix[:, i].sum() - right, matrix[i].sum() - right)


def test_scores_add_up_and_survive_json():
    first, second = Scores({"A": Counts(1, 2, 3)}), Scores({"A": Counts(1, 0, 0), "B": Counts(0, 1, 0)})
    assert (first + second).total == Counts(2, 3, 3)
    assert Scores.from_dict(second.to_dict()) == second
    assert Scores().total.ratios() == {"precision": 0, "recall": 0, "f1": 0}


def test_one_pair_of_each_kind():
    gold = table([(doc, 0, 4, "A") for doc in range(5)])
    predicted = table([(0, 0, 4, "A"), (1, 0, 4, "B"), (2, 0, 2, "A"), (3, 0, 2, "B"), (5, 0, 4, "A")])
    assert score(gold, predicted).total.f1 == pytest.approx(0.2)
    f1 = {name: tally.f1 for name, tally in lenient_scores(gold, predicted).items()}
    assert f1 == pytest.approx({"exact": 0.4, "partial": 0.6, "type": 0.4, "muc": 0.4})


def test_a_prediction_over_two_gold_spans_answers_the_larger():
    tally = lenient_scores(table([(0, 0, 2, "A"), (0, 3, 9, "B")]), table([(0, 0, 9, "B")]))["type"]
    assert (tally.correct, tally.missing) == (1, 1)


SIDE = st.none() | st.tuples(st.integers(0, 2), st.integers(3, 4), st.sampled_from("AB"))


@given(st.lists(st.tuples(SIDE, SIDE), min_size=1, max_size=15).filter(lambda pairs: any(map(any, pairs))))
def test_lenient_schemes_equal_nervaluate(pairs):
    from nervaluate import Evaluator

    sides = [[(10 * i + s[0], 10 * i + s[1], s[2]) for i, s in enumerate(side) if s] for side in zip(*pairs)]
    extra = [(1000, 1001, "A")]  # nervaluate cannot tell the format of an empty list
    theirs = Evaluator(
        *([[{"start": a, "end": b - 1, "label": k} for a, b, k in side + extra]] for side in sides),
        tags=["A", "B"],
        loader="dict",
    ).evaluate()["overall"]
    ours = lenient_scores(*(table([(0, *row) for row in side + extra]) for side in sides))
    for name, their_name in {"exact": "exact", "partial": "partial", "type": "ent_type"}.items():
        expected = theirs[their_name]
        assert (ours[name].precision, ours[name].recall) == pytest.approx(
            (expected.precision, expected.recall)
        )
