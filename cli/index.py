"""nerc index MODEL INPUT -o DIR"""

import argparse
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nerc.cli.reading import add_reading_arguments, reading_options
from nerc.cli.tag import SOME_REJECTED

# Memory follows the size of a part, not of the collection.
PART_BYTES = 1 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="an exported folder, NAME or NAME@alias")
    parser.add_argument(
        "input", nargs="+", metavar="INPUT", help="files, folders or globs; - is standard input"
    )
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="DIR", help="a new folder, or an index to replace"
    )
    parser.add_argument("--base", action="append", metavar="SPEC", help="a base tagger that the model needs")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from nerc.answers.indexing import check_destination, write_index
    from nerc.answers.search import MENTIONS
    from nerc.corpus import Corpus
    from nerc.errors import UserError
    from nerc.formats import ReadOptions, messages
    from nerc.formats.notes import Notes, place
    from nerc.formats.reading import pieces
    from nerc.formats.sources import expand
    from nerc.models.model import load
    from nerc.tasks.locate import locate_model

    check_destination(args.output)
    # The index may lie in the folder that it covers.
    files = [file for file in expand(args.input) if args.output.resolve() not in file.resolve().parents]
    folder, version = locate_model(args.model)
    rejects: list[dict[str, Any]] = []
    model, notes = load(folder, args.base or ()), Notes(rejects=rejects)
    options = ReadOptions(**reading_options(args), annotations=False)

    def parts() -> Iterator[Corpus]:
        count = 0
        for piece in pieces(files, options, PART_BYTES):
            if len(corpus := piece.corpus(notes)):
                count += len(corpus)
                yield corpus
        if rejects and not count:
            raise UserError(f"{place(rejects[0]['source'], rejects[0]['line'])}: {rejects[0]['reason']}")

    manifest = write_index(parts(), model, model.labels, model.frontend.lang, args.output, version)
    notes.add(
        "malformed", (f"{place(r['source'], r['line'])} ({r['reason']})" for r in rejects), len(rejects)
    )
    for warning in messages(notes.findings):
        print(f"Warning: {warning}", file=sys.stderr)
    print(f"Indexed {sum(manifest.labels.values()):,} mentions in {manifest.documents:,} documents.")
    if manifest.labels:
        print("Types:", ", ".join(f"{label} {count:,}" for label, count in manifest.labels.items()))
    print(f"Table: {args.output / MENTIONS}")
    print(f'Next:  nerc ask {shlex.quote(str(args.output))} "Who ...?"')
    return SOME_REJECTED if rejects else 0
