"""``nerc reproduce``: print a paper's tables with our figures beside the published ones."""

import argparse
import importlib
import json
import sys
import textwrap
from contextlib import redirect_stdout
from typing import Any

from nerc.cli.reading import add_reading_arguments, reading_options
from nerc.cli.tables import table_lines

_FLAGS = ("paper", "corpus", "dev", "test", "lang", "folds", "base", "gazetteer", "pos_corpus", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paper", choices=["petasis", "solorio"])
    add("corpus", nargs="+", metavar="CORPUS", help="labelled files or folders")
    add("--dev", metavar="PATH", help="solorio: a development set (default: X.testa beside X.train)")
    add("--test", metavar="PATH", help="solorio: a test set (default: X.testb beside X.train)")
    add("--folds", type=int, metavar="N", help="folds (default: 10, or none if there are held-out sets)")
    add("--lang", metavar="CODE", help="the language (default: recognised from the text)")
    add("--base", action="append", metavar="SPEC", help="the black-box tagger (default: rules)")
    add("--gazetteer", action="append", metavar="PATH", help="your own lists of names; may be repeated")
    add("--pos-corpus", metavar="PATH", help="a corpus with part-of-speech tags, or spacy:PIPELINE")
    add("--config", metavar="FILE", help="a TOML file as for nerc train, for settings and models' options")
    add("--seed", type=int, metavar="N", help="the only source of randomness (default: 0)")
    add("--workers", type=int, metavar="N", help="worker processes (default: one per core)")
    add("--json", action="store_true", help="print the result as one JSON object")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from nerc.cli.progress import show_progress
    from nerc.flows.session import prefect_session
    from nerc.tasks.papers import check, plan

    flags = {name: getattr(args, name) for name in (*_FLAGS, "config", "workers")}
    flags["reading"] = reading_options(args)
    with redirect_stdout(sys.stderr), show_progress():
        check(args.paper, *plan(**flags))
        with prefect_session(meanwhile=lambda: importlib.import_module("nerc.flows.reproduce")):
            from nerc.flows.reproduce import reproduce

            summary = reproduce(**flags)
    print(json.dumps(summary) if args.json else "\n".join(describe(summary)))


def describe(summary: dict[str, Any]) -> list[str]:
    from nerc.papers.report import verdicts

    lines = []
    for table in summary["tables"]:
        lines += ["", table["title"], *table_lines(table["rows"], left=range(table["names"]))]
    for note in summary["notes"]:
        lines += ["", *textwrap.wrap(note, 100)]
    lines += ["", "The paper's findings:", *(f"  {verdict}" for verdict in verdicts(summary["findings"]))]
    return [*lines, "", f"Logged as run {summary['run_id']} of reproduce-{summary['paper']}; see nerc serve."]
