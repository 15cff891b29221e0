"""What ``--base`` takes."""

import os
from pathlib import Path

from nerc.bases.protocols import Base
from nerc.errors import UserError

KINDS = ("spacy", "hf", "python", "column", "file")
FORMS = "rules, none, spacy:PIPELINE, hf:MODEL, python:module:function, column:N, file:PATH, or a model"


def kind_of(spec: str) -> str:
    """``rules``, ``none``, one of ``KINDS``, or ``model``."""
    kind, colon, _ = spec.partition(":")
    return kind if (kind in KINDS if colon else kind in ("rules", "none")) else "model"


def anchored(name: str) -> str:
    """A folder's absolute path, which holds wherever the model is used from; any other name as it is."""
    return os.path.abspath(name) if os.path.isdir(name) else name


def parse(spec: str) -> Base:
    """The outside tagger for a spec. Each kind imports only what it needs."""
    kind, rest = kind_of(spec), spec.partition(":")[2]
    if kind == "model":
        from nerc.bases.models import ModelBase
        from nerc.models.model import load

        if not Path(spec).is_dir():
            raise UserError(f"Unknown base {spec!r}. Use {FORMS}.")
        return ModelBase(load(spec))
    if not rest:
        raise UserError(f"The base {spec!r} is incomplete. Use {FORMS}.")
    if kind == "python":
        from nerc.bases.functions import FunctionBase

        return FunctionBase.named(rest)
    if kind in ("spacy", "hf"):
        from nerc.bases.pipelines import SpacyBase, TransformerBase

        return SpacyBase(anchored(rest)) if kind == "spacy" else TransformerBase(anchored(rest))
    from nerc.bases.outputs import ColumnBase, FileBase

    if kind == "file":
        return FileBase(tuple(map(os.path.abspath, [rest] if os.path.exists(rest) else rest.split(","))))
    if not rest.removeprefix("-").isdecimal() or not int(rest):
        raise UserError(f"In the base {spec!r}, count columns from 1, or from -1 at the end.")
    return ColumnBase(int(rest))
