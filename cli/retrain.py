"""``nerc retrain``: train on the latest labels, and promote the result if it is better."""

import argparse
import importlib
import json
import sys
from contextlib import redirect_stdout
from typing import Any

from nerc.cli.tables import table_lines
from nerc.cli.train import describe_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="a registered model")
    add("corpus", nargs="*", metavar="CORPUS", help="the whole corpus, old and new (default: the champion's)")
    add("--test", action="append", metavar="PATH", help="a fixed test set (default: the champion's, if any)")
    add("--workers", type=int, metavar="N", help="worker processes (default: one per core)")
    add("--dask", metavar="ADDRESS", help="train on this Dask cluster, which must share the workspace")
    add("--json", action="store_true", help="print the result as one JSON object")


def run(args: argparse.Namespace) -> None:
    from nerc.cli.progress import show_progress
    from nerc.flows.session import prefect_session

    changes = {key: getattr(args, key) for key in ("corpus", "test", "workers", "dask")}
    with redirect_stdout(sys.stderr), show_progress():
        from nerc.tasks.retraining import plan

        # A mistake, or having nothing to do, needs no Prefect server.
        result = plan(args.name, **changes).unchanged()
        if result is None:
            with prefect_session(meanwhile=lambda: importlib.import_module("nerc.flows.retrain")):
                from nerc.flows.retrain import retrain

                result = retrain(args.name, **changes)
    print(json.dumps(result) if args.json else "\n".join(describe(result)))


def describe(result: dict[str, Any]) -> list[str]:
    """The challenger's scores, the comparison, the decision with its reasons, and how to overrule it."""
    from nerc.tasks.retraining import KEPT, PROMOTED, comparison_table, headline

    lines = [*describe_scores(result), ""] if result["models"] else []
    if result["comparisons"]:
        lines += [*table_lines(comparison_table(result)), ""]
    lines += [headline(result), *(f"  {reason}" for reason in result["reasons"])]
    if result["outcome"] == PROMOTED:
        lines += ["", f"To go back: nerc promote {result['name']} {result['against']}"]
    if result["outcome"] == KEPT:
        lines += ["", f"To overrule this: nerc promote {result['name']} {result['version']}"]
    return lines
