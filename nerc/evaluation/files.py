"""Gold and predicted spans from the files that ``nerc score`` is given."""

import logging
from pathlib import Path
from typing import Any

import pyarrow as pa

from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.evaluation.alignment import align
from nerc.evaluation.scores import score
from nerc.formats import column_spans, read, warnings
from nerc.formats.cells import matches
from nerc.formats.rows import file_columns
from nerc.formats.schemes import MARKED_TAG, OUTSIDE_TAG

log = logging.getLogger(__name__)
# The options that describe the gold file's layout, which the predictions need not share.
_LAYOUT = ("format", "tag_column", "token_column", "text_field", "offsets", "encoding")


def read_both_columns(path: str | Path, **options: Any) -> tuple[Corpus, pa.Table]:
    """The gold corpus and the predictions in conlleval's input, whose last two columns hold their tags."""
    corpus = read(path, **options)
    if len(file_columns(corpus)) < 3 or not (_holds_tags(corpus, -2) and _holds_tags(corpus, -1)):
        raise UserError(
            f"{path} does not end in two columns of tags, gold and then predicted. "
            "Name two files instead: nerc score GOLD PREDICTED"
        )
    return corpus.with_spans(column_spans(corpus, -2)), column_spans(corpus, -1)


def read_pair(gold_path: str | Path, predicted_path: str | Path, **options: Any) -> tuple[Corpus, pa.Table]:
    """The gold corpus, and the other file's spans at the gold corpus's offsets.

    The options are those of ``read``. Those on layout apply to the predictions only if these need them.
    """
    gold = read(gold_path, **options)
    if gold.notes.get("labelled") is False:
        raise UserError(f"{gold_path} has no annotations to score against.")
    try:
        predicted = read(predicted_path, **{k: v for k, v in options.items() if k not in _LAYOUT})
    except UserError:
        predicted = read(predicted_path, **options)
    if predicted.notes.get("labelled") is False:
        raise UserError(f"{predicted_path} has no tags or spans to score.")
    # A tagger appends its column, so that one counts even if it is all O and the gold one stands beside it.
    if _holds_tags(predicted, -1) and not _has_same_layers(gold, predicted):
        predicted = predicted.with_spans(column_spans(predicted, -1))
    for warning in dict.fromkeys(warnings(gold) + warnings(predicted)):
        log.warning(warning)
    if gold.labels and predicted.labels and not set(gold.labels) & set(predicted.labels):
        log.warning("The two files have no entity type in common, so only exact and partial can score.")
    skipped = {"skipped", "unlabelled_files"} & set(gold.notes.get("findings", ()))
    return gold, align(gold, predicted, allow_more=bool(skipped))


def _holds_tags(corpus: Corpus, column: int) -> bool:
    names = file_columns(corpus)
    return (
        len(names) > 1
        and matches(corpus.tokens[names[column]].chunk(0), f"{MARKED_TAG}|{OUTSIDE_TAG}").mean() > 0.5
    )


def _has_same_layers(gold: Corpus, predicted: Corpus) -> bool:
    """Whether both files have the same columns, of which the last is an inner layer rather than the tags."""
    if len(file_columns(gold)) != len(file_columns(predicted)) or not _holds_tags(gold, -1):
        return False
    return score(gold.spans, column_spans(gold, -1)).total.fn > 0
