"""nerc convert INPUT OUTPUT"""

import argparse
import sys

from nerc.cli.reading import add_reading_arguments, add_writing_arguments, reading_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", nargs="+", metavar="INPUT", help="files, folders or globs; - is standard input"
    )
    parser.add_argument(
        "output", metavar="OUTPUT", help="a file whose extension picks the format, or a brat folder"
    )
    add_writing_arguments(parser)
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from nerc import formats
    from nerc.errors import UserError
    from nerc.formats.writing import Output

    output = Output.at(args.output, args.to)
    output.refuse_to_replace(formats.source_files(args.input))
    if len(args.input) > 1 and output.path.is_file():
        # As in `nerc convert *.jsonl`, where the shell makes the last input the output.
        raise UserError(
            f"{output.path} exists. With several inputs the output must be new, in case it is one of them."
        )
    corpus = formats.read(args.input, **reading_options(args), **output.reading_hints(args.input))
    losses = formats.write(corpus, args.output, args.to)
    for warning in formats.warnings(corpus) + losses:
        print(f"Warning: {warning}", file=sys.stderr)
    if not output.is_stream:
        counts = f"{len(corpus):,} documents and {len(corpus.spans):,} entities"
        print(f"Read {counts}, and wrote {output.path} ({output.format}).")
