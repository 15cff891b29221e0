"""nerc suggest MODEL INPUT -o OUTPUT"""

import argparse
import logging
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

from nerc.cli.progress import show_progress
from nerc.cli.reading import add_reading_arguments, add_writing_arguments, reading_options
from nerc.errors import UserError

if TYPE_CHECKING:
    from nerc.corpus import Corpus
    from nerc.models.model import Model
    from nerc.rules import Rules

log = logging.getLogger(__name__)
# Memory follows the size of a part, not of the input.
PART_BYTES = 1 << 19


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="an exported folder, NAME or NAME@alias; or rules, before any labels")
    add("input", nargs="+", metavar="INPUT", help="files, folders or globs; - is standard input")
    add(
        "-o",
        "--output",
        required=True,
        help="a new NAME.doccano.jsonl, NAME.json (Label Studio), folder (brat), or other format of nerc tag",
    )
    add_writing_arguments(parser)
    add("-n", "--count", type=int, default=100, metavar="N", help="how many sentences (default: 100)")
    add(
        "--skip", action="append", metavar="PATH", help="text that is labelled or handed out; may be repeated"
    )
    add(
        "--types",
        metavar="A=B,C",
        help="the types to keep, each with a new name if you like: PERSON=PER,DATE",
    )
    add("--base", action="append", metavar="SPEC", help="a base tagger that the model needs; may be repeated")

    add = parser.add_argument_group("with rules").add_argument
    add("--lang", metavar="CODE", help="the language (default: recognised from the text)")
    add("--gazetteer", action="append", metavar="PATH", help="your own lists of names; may be repeated")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from nerc import formats
    from nerc.formats.notes import Notes
    from nerc.formats.reading import pieces
    from nerc.formats.sources import expand
    from nerc.formats.writing import Output
    from nerc.review.suggest import suggest

    output = Output.at(args.output, args.to)
    if output.path.is_file() and not output.is_stream:
        raise UserError(f"{output.path} exists, and may hold your corrections. Name a new file.")
    types, notes = _types(args.types), Notes()
    with show_progress():
        skip = [formats.read(path, annotations=False) for path in args.skip or ()]
        tokens = output.format == "conll"
        options = formats.ReadOptions(**reading_options(args), annotations=False, expect_tokens=tokens)
        parts = _counted(piece.corpus(notes) for piece in pieces(expand(args.input), options, PART_BYTES))
        if (first := next(parts, None)) is None:
            raise UserError(f"There is no text in {', '.join(args.input)}.")
        tagger, version = _tagger(args, first)
        chosen = suggest(tagger, chain([first], parts), args.count, skip=skip, types=types)
        for warning in formats.messages(notes.findings) + formats.write(
            chosen, args.output, args.to, version
        ):
            log.warning(warning)
    if not output.is_stream:
        amount = f"{len(chosen):,} sentences ({len(chosen.tokens):,} tokens)"
        print(f"Wrote {amount} to {output.path} ({output.format}), the most useful first.")
        print(f"Their {len(chosen.spans):,} entities come from {version}: correct them before you train.")


def _types(flag: str | None) -> dict[str, str] | None:
    if flag is None:
        return None
    pairs = (entry.partition("=") for entry in flag.split(","))
    return {old.strip(): new.strip() or old.strip() for old, _, new in pairs}


def _counted(parts: Iterable["Corpus"]) -> Iterator["Corpus"]:
    documents = 0
    for number, part in enumerate(filter(len, parts), 1):
        documents += len(part)
        if number % 20 == 0:
            log.info("Read %s documents", f"{documents:,}")
        yield part


def _tagger(args: argparse.Namespace, sample: "Corpus") -> tuple["Model | Rules", str]:
    """The tagger, and its version."""
    from nerc.models.model import load
    from nerc.rules import Rules
    from nerc.rules.language import recognise_language
    from nerc.settings import Settings
    from nerc.tasks.locate import locate_model

    if args.model == "rules":
        if args.base:
            raise UserError("--base goes with a trained model, not with rules.")
        lang = Settings(args.lang).lang or recognise_language(sample)
        if not args.lang:
            log.info("Language: %s, recognised from the text.", lang, extra={"keep": True})
        return Rules.build(lang, args.gazetteer or ()), "rules"
    if args.lang or args.gazetteer:
        raise UserError("--lang and --gazetteer go with rules. A trained model keeps those of its training.")
    folder, version = locate_model(args.model)
    model = load(folder, args.base or ())
    model.frontend.bases.require()
    return model, version
