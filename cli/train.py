"""``nerc train``: compare models by cross-validation, and register the best."""

import argparse
import gc
import importlib
import json
import os
import shlex
import sys
from contextlib import redirect_stdout
from typing import Any

from nerc.cli.reading import add_reading_arguments, reading_options
from nerc.cli.tables import table_lines
from nerc.tasks.summary import RULES_ONLY, score_table

_EXAMPLES = {"es": "Ana Torres dirige el Banco de España en Madrid."}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", nargs="*", metavar="CORPUS", help="labelled files or folders (default: the bundled sample)")
    add("--test", action="append", metavar="PATH", help="a test set; it never influences the choice of model")
    add("--lang", metavar="CODE", help="the language (default: recognised from the text)")
    add("--models", metavar="A,B", help="the models to compare (default: rules,tree,mlp,svm,ensemble)")
    add("--folds", type=int, metavar="N", help="folds of cross-validation; 0 skips it (default: 5)")
    add("--name", help="the name in the registry (default: made from the corpus's path)")
    add("--export", metavar="DIR", help="also write the chosen model to this folder")
    add("--config", metavar="FILE", help="a TOML file of these options; flags override it")
    add("--seed", type=int, metavar="N", help="the only source of randomness (default: 0)")
    add("--learning-curve", action="store_true", default=None, help="report whether more labels would help")
    add("--json", action="store_true", help="print the result as one JSON object")

    add = parser.add_argument_group("resources").add_argument
    add(
        "--base",
        action="append",
        metavar="SPEC",
        help="a tagger whose output the learners read; may be repeated: rules (default), none, "
        "spacy:PIPELINE, hf:MODEL, python:module:function, column:N, file:PATH, or a model",
    )
    add("--gazetteer", action="append", metavar="PATH", help="your own lists of names; may be repeated")
    add("--vectors", metavar="PATH", help="static word vectors")
    add("--encoder", metavar="NAME", help="a pretrained encoder, whose frozen states are features")
    add("--unlabelled", metavar="PATH", help="raw text of the same kind; with no CORPUS, the rules label it")
    add("--pos-corpus", metavar="PATH", help="a corpus with part-of-speech tags, for the papers' models")

    add = parser.add_argument_group("where it runs").add_argument
    add("--workers", type=int, metavar="N", help="worker processes (default: one per core)")
    add("--dask", metavar="ADDRESS", help="train on this Dask cluster, which must share the workspace")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from nerc.cli.progress import show_progress
    from nerc.flows.session import prefect_session
    from nerc.tasks.request import OPTIONS, Request

    # Whatever a base tagger or a library prints must stay out of the result.
    with redirect_stdout(sys.stderr), show_progress():
        gc.disable()  # Until all is imported: collecting takes a quarter of that time, and frees nothing.
        from nerc.tasks.inputs import read_inputs

        flags = {key: value for key, value in vars(args).items() if key in OPTIONS}
        request = Request.from_options(args.config, **flags, reading=reading_options(args))
        read_inputs(request)
        with prefect_session(meanwhile=_warm_up):
            from nerc.flows.train import train

            summary = train(**request.to_options())
    print(
        json.dumps(summary)
        if args.json
        else "\n".join(describe(summary, sample=not (request.corpus or request.bootstraps)))
    )


def _warm_up() -> None:
    """What can be done while the Prefect server starts."""
    for module in ("flows.train", "tasks.recording", "tasks.plots", "review.report"):
        importlib.import_module(f"nerc.{module}")
    importlib.import_module("nerc.tasks.tracking").check_reachable()
    gc.freeze()
    gc.enable()


def describe_scores(summary: dict[str, Any]) -> list[str]:
    """The table of models, and what its figures mean."""
    best = summary["models"][summary["best"]]
    lines = ["", *table_lines(score_table(summary)), ""]
    if best["cv"]:
        lines.append(
            f"Exact-match entity scores over {len(best['cv']['f1_by_fold'])} folds, ± their standard "
            "deviation. Time is CPU time per fit."
        )
    for part, text in (("cv", "cross-validated"), ("test", "test")):
        if (share := summary["corpus"]["seen_in_training"][part]) is not None:
            lines.append(f"{share:.1%} of the {text} text also occurs in its training data.")
    return lines


def describe(summary: dict[str, Any], sample: bool) -> list[str]:
    """The scores, what was registered, and the commands to type next."""
    name, version, best = summary["name"], summary["version"], summary["best"]
    lines = describe_scores(summary)
    if sample:
        lines.append("The bundled sample is model-written and model-labelled: its scores are not results.")
    if summary["labelled_by_rules"]:
        lines.append(RULES_ONLY)
    how = "scored best" if summary["models"][best]["cv"] else "was taken without cross-validation"
    lines += ["", f"{best} {how}, and is now version {version} of {name}, the {summary['alias']}."]
    champion = summary["alias"] == "champion"
    if not champion:
        lines.append(f"The champion has not changed: plain {name} still tags with it.")
    if summary["export"]:
        lines.append(f"It is also in the folder {summary['export']}.")
    lines.append(f"Report: {summary['report']}")
    if summary["harvest"]:
        lines.append(
            f"Names found in the unlabelled text, to check and pass as --gazetteer: {summary['harvest']}"
        )
    # Outside an activated environment, as under make, the bare command would not be found.
    nerc = "nerc" if _on_path() else shlex.quote(sys.argv[0])
    text = _EXAMPLES.get(summary["corpus"]["lang"], "Ada Lovelace met Charles Babbage in London.")
    steps = [f'echo "{text}" | {nerc} tag {name if champion else f"{name}@challenger"}']
    if not champion:
        steps.append(f"{nerc} promote {name} {version}    # make it the champion")
    steps.append(f"{nerc} serve    # see this run in MLflow and Prefect")
    return [*lines, "", "Next:", *(f"  {step}" for step in steps)]


def _on_path() -> bool:
    folder, program = os.path.split(os.path.abspath(sys.argv[0]))
    return program != "nerc" or folder in map(os.path.abspath, os.get_exec_path())
