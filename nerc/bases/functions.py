"""A Python function of the user's."""

import hashlib
import importlib
import operator
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from nerc.corpus import Corpus, span_table
from nerc.errors import UserError
from nerc.storage import storable


@storable
@dataclass(frozen=True)
class FunctionBase:
    """A function from one text to its entities: ``(start, end, label)`` tuples, or dicts with those keys.

    Importing runs code, so only one made by ``named`` may do it. That permission is no field, and is
    therefore never stored: a model's folder cannot grant it.
    """

    module: str
    function: str

    @classmethod
    def named(cls, text: str) -> "FunctionBase":
        """The base for ``module:function``, which the caller has just named."""
        module, _, function = text.partition(":")
        if not all(part.isidentifier() for part in (*module.split("."), *function.split("."))):
            raise UserError(f"Write a Python base as python:module:function, not python:{text}.")
        base = cls(module, function)
        object.__setattr__(base, "_allowed", True)
        return base

    @property
    def spec(self) -> str:
        return f"python:{self.module}:{self.function}"

    def require(self) -> None:
        if not hasattr(self, "_allowed"):
            raise UserError(
                f"This model reads the output of {self.spec}, and loading a model never imports code. If you "
                f"trust that function, name it again: --base {self.spec}, or nerc.load(folder, base=...)."
            )

    def digest(self, corpus: Corpus) -> str:
        # The function may read any file, so nothing but its output shows that it is unchanged.
        return hashlib.sha256(repr(self.find(corpus).to_pydict()).encode()).hexdigest()

    def find(self, corpus: Corpus) -> pa.Table:
        function, found = self.load(), []
        for row, text in enumerate(corpus.documents["text"].to_pylist()):
            try:
                found += [(row, *_checked(entity, text)) for entity in function(text) or ()]
            except Exception as error:
                where = corpus.documents["id"][row].as_py()
                raise UserError(
                    f"{self.spec} failed on document {where}: {type(error).__name__}: {error}"
                ) from error
        return span_table(*zip(*found))

    def load(self) -> Callable[[str], Any]:
        self.require()
        # An installed command does not look in the working directory, where users keep such modules.
        if os.getcwd() not in sys.path:
            sys.path.append(os.getcwd())
        try:
            function = operator.attrgetter(self.function)(importlib.import_module(self.module))
        except Exception as error:
            raise UserError(
                f"Could not import {self.spec} ({type(error).__name__}: {error}). "
                "The module must be installed, or in the working directory."
            ) from error
        if not callable(function):
            raise UserError(f"{self.spec} is not a function.")
        return function


def _checked(entity: Any, text: str) -> tuple[int, int, str]:
    try:
        start, end, label = (
            entity[key] for key in (("start", "end", "label") if isinstance(entity, Mapping) else range(3))
        )
        if 0 <= operator.index(start) < operator.index(end) <= len(text) and isinstance(label, str) and label:
            return int(start), int(end), label
    except (LookupError, TypeError):
        pass
    raise ValueError(
        f"it gave {entity!r:.80}, not (start, end, label) within a text of {len(text)} characters"
    )
