"""Choose a command, run it, and turn a user's mistake into one message."""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from nerc import __version__
from nerc.errors import UserError

# Each is a module of this package with add_arguments(parser) and run(args) -> exit status or None.
COMMANDS = {
    "train": "compare models by cross-validation, and register the best",
    "tag": "find the entities in text",
    "score": "score predictions against gold annotations",
    "check": "say how a corpus is read, and what is wrong with it",
    "convert": "write a corpus in another format",
    "serve": "start the Prefect and MLflow UIs and the deployments",
    "retrain": "train on the latest labels, and promote the result if it is better",
    "models": "list the registered models",
    "promote": "make a version the champion",
    "clean": "drop cached stages, never models",
    "audit": "rank the likely annotation errors in a corpus",
    "suggest": "pick the sentences most worth labelling next",
    "index": "index the entities in a collection",
    "ask": "answer a question from an index",
    "reproduce": "print a paper's tables beside our figures",
}


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="nerc", description="Train a named-entity tagger on your own data.")
    parser.add_argument("--version", action="version", version=f"nerc {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if argv and argv[0] == name:
            module = importlib.import_module(f"nerc.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
            return command.parse_intermixed_args(argv[1:])
    return parser.parse_args(argv or ["--help"])


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(100_000)  # Imports and readers make many objects, and few cycles.
    atexit.register(gc.freeze)  # It spares a last collection.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name that the terminal cannot show is no reason to fail.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = parse(sys.argv[1:] if argv is None else argv)
    try:
        return args.run(args) or 0
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UserError, OSError) as error:
        print(f"nerc: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
