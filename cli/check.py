"""nerc check CORPUS"""

import argparse
import json
from typing import Any

from nerc.cli.reading import add_reading_arguments, reading_options
from nerc.cli.tables import table_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", nargs="+", metavar="CORPUS", help="files, folders or globs")
    parser.add_argument(
        "--test", action="append", metavar="PATH", help="a test set to compare with the corpus"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from nerc.evaluation.health import report
    from nerc.formats import read

    options = reading_options(args)
    corpus = read(args.corpus, **options)
    facts = report(corpus, read(args.test, **options) if args.test else None)
    if not facts["entities"]:
        why = "No document has any" if corpus.notes["labelled"] else "No annotations were recognised"
        facts["warnings"].insert(
            0, f"There are no entities to learn from. {why}; see --format and --tag-column"
        )
    print(json.dumps(facts) if args.json else "\n".join(_lines(facts)))


def _lines(facts: dict[str, Any]) -> list[str]:
    test = facts.get("test")
    lines = [f"Read {facts['files']:,} file{'s' * (facts['files'] != 1)} as"]
    lines += [f"  {description}" for description in facts["recognised"]]
    lines += [f"  {remark}" for remark in facts["remarks"]]
    counts = [
        [name.capitalize(), f"{facts[name]:,}"] for name in ("documents", "sentences", "tokens", "entities")
    ]
    counts += [
        ["Documents without entities (true negatives)", f"{facts['documents_without_entities']:,}"],
        ["Records left out (skipped, rejected, not annotated)", f"{facts['records_left_out']:,}"],
        ["Duplicate documents", f"{facts['duplicates']:,}"],
    ]
    if test:
        counts += [
            ["Test documents", f"{test['documents']:,}"],
            ["Test documents also in training", f"{test['documents_in_training']:,}"],
            ["Test text also in training (overlap)", f"{test['text_in_training']:.1%}"],
        ]
    lines += ["", *table_lines(counts)]
    columns = [facts["types"], test["types"]] if test else [facts["types"]]
    labels = dict.fromkeys(label for column in columns for label in column)
    if labels:
        rows = [[_printable(label), *(f"{column.get(label, 0):,}" for column in columns)] for label in labels]
        lines += ["", *table_lines([["Type", "Entities", "In test"][: len(columns) + 1], *rows])]
    return [
        *lines,
        "",
        *([f"Warning: {_printable(line)}" for line in facts["warnings"]] or ["No problems found."]),
    ]


def _printable(text: str) -> str:
    """A type's name is the user's text, and may hold a terminal's control codes."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
