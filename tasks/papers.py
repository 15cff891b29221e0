"""What a reproduction was asked to do, and whether it can be done. None of it needs a server."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.papers import petasis, solorio
from nerc.tasks.inputs import ingest, read_inputs
from nerc.tasks.request import Request, clean_options

PAPERS = {"petasis": petasis.MODELS, "solorio": solorio.MODELS}
FOLDS = 10


def plan(
    paper: str, corpus: str | list[str], dev: str | None = None, test: str | None = None, **options: Any
) -> tuple[Request, dict[str, str]]:
    """The request for the training corpus, and the path of each held-out part: ``dev`` and ``test``.

    The other keywords are options of ``nerc train``.
    """
    if paper not in PAPERS:
        raise UserError(f"The papers are {' and '.join(PAPERS)}, not {paper!r}.")
    if not corpus:
        raise UserError("Name a labelled corpus.")
    paths, folds = clean_options({"corpus": corpus}, Path.cwd())["corpus"], options.pop("folds", None)
    held_out = {part: str(Path(path).absolute()) for part, path in (("dev", dev), ("test", test)) if path}
    if paper == "petasis" and held_out:
        raise UserError("Petasis et al. use cross-validation alone, so --dev and --test do not apply.")
    if paper == "solorio" and len(paths) == 1:
        paths, beside = _shared_task(Path(paths[0]))
        held_out = held_out or (beside if folds is None else {})
    if folds is None:
        folds = 0 if held_out else FOLDS
    if not folds and not held_out:
        raise UserError("With --folds 0 and no --dev or --test, there is nothing to score.")
    request = Request.from_options(**options, corpus=paths, folds=folds, models=list(PAPERS[paper]))
    return replace(request, test=[], export=None, learning_curve=False), held_out


def check(paper: str, request: Request, held_out: dict[str, str]) -> None:
    """Raise ``UserError`` for any mistake that can be seen before training."""
    inputs = read_inputs(request)
    if paper == "petasis":
        petasis.types_in(Corpus.load(inputs.corpus).labels)
    for path in held_out.values():
        if not len(Corpus.load(ingest([path], request.reading)[0]).spans):
            raise UserError(f"{path} has no entities to score against.")


def _shared_task(path: Path) -> tuple[list[str], dict[str, str]]:
    """The training file and its two companions, if the path is CoNLL-2002's folder or a file of its kind."""
    if (path / "esp.train").is_file():
        path /= "esp.train"
    beside = {"dev": path.with_suffix(".testa"), "test": path.with_suffix(".testb")} if path.suffix else {}
    return [str(path)], {k: str(p) for k, p in beside.items() if path.suffix == ".train" and p.is_file()}
