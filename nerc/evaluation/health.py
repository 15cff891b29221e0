"""What is wrong with a corpus, found before training: ``nerc check`` and the warnings of ``nerc train``."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow.compute as pc

from nerc import formats
from nerc.arrays import Array, to_numpy, whole
from nerc.corpus import Corpus, outermost
from nerc.evaluation.overlap import seen_share
from nerc.formats.cells import matches
from nerc.formats.notes import PLACES_SHOWN, REMARKS, messages, place, shown, without_repeats

# With fewer examples a type is neither learned nor measured: a fold of five holds one or two.
RARE = 10
# Datelines and the like put this much of any test set into its training set.
HARMLESS_OVERLAP = 0.02


@dataclass(frozen=True)
class Duplicates:
    """``count`` documents repeat an earlier one, ``conflicting`` of them with other labels."""

    count: int
    conflicting: int
    examples: list[str]


def warnings(corpus: Corpus, test: Corpus | None = None) -> list[str]:
    """A line for each fault that could harm a model or its score."""
    lines = formats.warnings(corpus)
    types = type_counts(corpus)
    if nested := len(corpus.spans) - len(outermost(corpus.spans)):
        lines.append(
            f"{_count(nested, 'nested or overlapping span')} left out of training, which takes the outermost"
        )
    repeats = duplicates(corpus)
    if repeats.count:
        conflict = f", {repeats.conflicting:,} of them with other labels" * bool(repeats.conflicting)
        lines.append(f"{_count(repeats.count, 'duplicate document')}{conflict}: {_some(repeats.examples)}")
    if rare := [f"{label} ({count})" for label, count in types.items() if count < RARE]:
        lines.append(
            f"{_count(len(rare), 'type')} too rare to learn, with under {RARE} examples: {_some(rare, 20)}"
        )
    if alike := [" and ".join(group) for group in case_variants(types)]:
        lines.append(f"Types that differ only in case or punctuation: {_some(alike)}")
    if phrases := inconsistent_phrases(corpus):
        examples = (
            f"{shown(phrase)} ({', '.join(f'{label} {n}' for label, n in labels.items())})"
            for phrase, labels in phrases.items()
        )
        lines.append(f"{_count(len(phrases), 'phrase')} labelled in different ways: {_some(examples)}")
    return lines + ([] if test is None else _test_warnings(corpus, test))


def _test_warnings(corpus: Corpus, test: Corpus) -> list[str]:
    lines = [f"In the test set, {line}" for line in formats.warnings(test)]
    lines += [
        f"{label} has no training examples, so its {count:,} in the test set count as misses"
        for label, count in type_counts(test).items()
        if label not in corpus.labels
    ]
    documents, share = overlap(corpus, test)
    if share > HARMLESS_OVERLAP or (documents and not test.continues.any()):
        whole_ones = f", including {documents:,} of its {_count(len(test), 'document')}" * bool(documents)
        lines.append(
            "The test set overlaps the training data, which flatters its score: "
            f"{share:.1%} of its text also occurs in training{whole_ones}"
        )
    return lines


def report(corpus: Corpus, test: Corpus | None = None) -> dict[str, Any]:
    """The corpus's counts, remarks and warnings, as JSON values."""
    findings = corpus.notes.get("findings", {})
    annotated = len(np.unique(to_numpy(corpus.spans["doc"])))
    facts = {
        "files": corpus.notes.get("files", 0),
        "recognised": corpus.notes.get("recognised", []),
        "documents": len(corpus),
        "sentences": len(corpus.sentence_edges) - 1,
        "tokens": len(corpus.tokens),
        "entities": len(corpus.spans),
        "types": type_counts(corpus),
        "documents_without_entities": len(corpus) - annotated,
        "records_left_out": findings.get("skipped", {}).get("count", 0),
        "duplicates": duplicates(corpus).count,
        "findings": findings,
        "remarks": messages(findings, REMARKS),
        "warnings": warnings(corpus, test),
    }
    if test is not None:
        documents, share = overlap(corpus, test)
        facts["test"] = {
            "documents": len(test),
            "entities": len(test.spans),
            "types": type_counts(test),
            "documents_in_training": documents,
            "text_in_training": share,
        }
    return facts


def type_counts(corpus: Corpus) -> dict[str, int]:
    """Commonest first."""
    counts = {row["values"]: row["counts"] for row in pc.value_counts(corpus.spans["label"]).to_pylist()}
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def case_variants(labels: Iterable[str]) -> list[list[str]]:
    groups = defaultdict(list)
    for label in labels:
        groups[re.sub(r"[\W_]", "", normalize("NFKC", label)).casefold()].append(label)
    return [group for group in groups.values() if len(group) > 1]


def overlap(corpus: Corpus, test: Corpus) -> tuple[int, float]:
    """How many test documents occur in the corpus, and the share of test tokens in sentences that do."""
    repeated = np.isin(test.fingerprints, corpus.fingerprints) & _has_text(test)
    return int(repeated.sum()), seen_share(test, corpus)


def duplicates(corpus: Corpus) -> Duplicates:
    """Documents that equal an earlier one but for white space. Those with other labels are shown first."""
    _, first, group = np.unique(corpus.fingerprints, return_index=True, return_inverse=True)
    original = first[group]
    copies = np.flatnonzero((original != np.arange(len(corpus))) & _has_text(corpus))
    if not len(copies):
        return Duplicates(0, 0, [])
    labelling = defaultdict(list)
    texts = corpus.span_texts(corpus.spans).to_pylist()
    for doc, label, text in zip(
        to_numpy(corpus.spans["doc"]).tolist(), corpus.spans["label"].to_pylist(), texts
    ):
        labelling[doc].append((label, "".join(text.split())))
    differ = np.array([labelling[doc] != labelling[original[doc]] for doc in copies.tolist()])
    shown_first = copies[np.argsort(~differ, kind="stable")][: PLACES_SHOWN + 1].tolist()
    examples = [
        f"{_where(corpus, doc)} repeats {_where(corpus, int(original[doc]), doc)}" for doc in shown_first
    ]
    return Duplicates(len(copies), int(differ.sum()), list(without_repeats(examples)))


def inconsistent_phrases(corpus: Corpus) -> dict[str, dict[str, int]]:
    """The phrases that have several types, with their counts. Those most in dispute come first."""
    phrases = pc.replace_substring_regex(corpus.span_texts(corpus.spans), r"\s+", " ")
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for (phrase, label), count in Counter(
        zip(phrases.to_pylist(), whole(corpus.spans["label"]).to_pylist())
    ).items():
        labels[phrase][label] = count
    disputed = {phrase: dict(counts.most_common()) for phrase, counts in labels.items() if len(counts) > 1}
    return dict(sorted(disputed.items(), key=lambda item: max(item[1].values()) - sum(item[1].values())))


def _has_text(corpus: Corpus) -> Array:
    return matches(corpus.documents["text"], r"\S")


def _where(corpus: Corpus, doc: int, after: int | None = None) -> str:
    """A document's place; without its file if that is the file of the document ``after``."""
    row = corpus.documents.slice(doc, 1).drop_columns("text").to_pylist()[0]
    if not row.get("source"):
        return f"document {shown(row['id'])}"
    where = place(row["source"], row["line"])
    same_file = after is not None and corpus.documents["source"][after].as_py() == row["source"]
    return where.removeprefix(f"{row['source']}, ") if same_file else where


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _some(examples: Iterable[str], limit: int = PLACES_SHOWN) -> str:
    first = [example for _, example in zip(range(limit + 1), examples)]
    return "; ".join(first[:limit] + ["..."] * (len(first) > limit))
