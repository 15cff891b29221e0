"""The flags that every command which reads a corpus shares."""

import argparse
import os
from typing import Any

_FLAGS = {
    "format": (
        "NAME",
        "conll, csv, muc, slashed, brat, jsonl, doccano, labelstudio, prodigy, hf, parquet, docbin or text",
    ),
    "encoding": ("NAME", "the text encoding, if it is not UTF-8"),
    "labels": ("NAMES", "the names of integer tags, in order: O,B-PER,... or a file with one per line"),
    "offsets": ("UNIT", "what span offsets count: codepoint, utf16, grapheme or utf8"),
    "text_field": ("NAME", "the field or column that holds the text"),
    "token_column": ("COLUMN", "the column of tokens, by name or by number from 1"),
    "tag_column": ("COLUMN", "the column of tags; several, joined by commas, are nested layers"),
}


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading", "Formats are recognised; these overrule that.")
    for name, (metavar, summary) in _FLAGS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=summary)


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that were given, as keywords of ``nerc.read``."""
    options = {name: value for name in _FLAGS if (value := getattr(args, name, None)) is not None}
    if os.path.isfile(options.get("labels", "")):
        # The names themselves, so that a stored setting does not depend on the file.
        from nerc.formats import ReadOptions

        options["labels"] = list(ReadOptions(labels=options["labels"]).labels or ())
    return options


def add_writing_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--to",
        metavar="NAME",
        help="the output's format: jsonl, conll, parquet, brat, muc, doccano, labelstudio or html",
    )
