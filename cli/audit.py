"""nerc audit CORPUS -o OUTPUT"""

import argparse
import logging
from pathlib import Path

from nerc.cli.progress import show_progress
from nerc.cli.reading import add_reading_arguments, reading_options
from nerc.errors import UserError

log = logging.getLogger(__name__)
_SETTINGS = ("lang", "base", "gazetteer", "vectors", "encoder", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="+", metavar="CORPUS", help="labelled files or folders")
    add(
        "-o", "--output", action="append", required=True, help="a .jsonl, .csv or .html file; may be repeated"
    )
    add("--top", type=int, metavar="N", help="write only the N likeliest")
    add("--model", default="svm", help="the tagger that checks the labels: svm (default), mlp or ensemble")
    add("--folds", type=int, default=5, metavar="N", help="folds of cross-validation (default: 5)")

    add = parser.add_argument_group("as in nerc train").add_argument
    add("--lang", metavar="CODE", help="the language (default: recognised from the text)")
    add("--base", action="append", metavar="SPEC", help="a tagger whose output is read; may be repeated")
    add("--gazetteer", action="append", metavar="PATH", help="your own lists of names; may be repeated")
    add("--vectors", metavar="PATH", help="static word vectors")
    add("--encoder", metavar="NAME", help="a pretrained encoder, whose frozen states are features")
    add("--seed", type=int, metavar="N", help="the only source of randomness (default: 0)")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from nerc import formats
    from nerc.formats.writing import Output
    from nerc.review.audit import audit
    from nerc.review.findings import count_kinds, writer_for

    if args.top is not None and args.top < 1:
        raise UserError(f"--top must be 1 or more, not {args.top}.")
    paths = [Path(path).expanduser() for path in args.output]
    writers = [writer_for(path) for path in paths]
    for path in paths:
        Output.at(path, "jsonl").refuse_to_replace(formats.source_files(args.corpus))
    settings = {name: value for name in _SETTINGS if (value := getattr(args, name)) is not None}
    with show_progress():
        corpus = formats.read(args.corpus, **reading_options(args))
        for warning in formats.warnings(corpus):
            log.warning(warning)
        findings = audit(corpus, args.model, args.folds, **settings).slice(0, args.top)
    for write in writers:
        write(corpus, findings)
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in count_kinds(findings).items())
    print(f"Checked {len(corpus.spans):,} entities. Places to look at: {len(findings):,} ({kinds}).")
    print(f"Wrote {', '.join(map(str, paths))}, the likeliest errors first.")
