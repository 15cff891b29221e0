"""Digests of everything that decides a stage's result: files, settings and code."""

import hashlib
import importlib.metadata
import importlib.util
import json
from collections.abc import Iterable
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import nerc
from nerc.errors import UserError
from nerc.settings import Settings

_LIBRARIES = ("numba", "numpy", "pyarrow", "regex", "scikit-learn", "scipy")
_EXTRAS = ("spacy", "torch", "transformers")


def digest(*values: Any) -> str:
    """32 hexadecimal digits for JSON values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def files_digest(files: Iterable[Path]) -> str:
    """A digest of the files' names, without their folders, and of their bytes."""
    parts = []
    for path in files:
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is a pipe or a device. Training reads it twice, so save it to a file.")
        with path.open("rb") as stream:
            parts.append((path.name, hashlib.file_digest(stream, "sha256").hexdigest()))
    return digest(parts)


@cache
def code_digest() -> str:
    """A digest of the package's code and data, and of the versions of the libraries that compute for it."""
    files = sorted({*_files_in(Path(nerc.__file__).parent), *_files_in(Path(__file__).parent)})
    return digest(files_digest(files), [_version(name) for name in (*_LIBRARIES, *_EXTRAS)])


def settings_digest(settings: Settings) -> str:
    """A digest of the settings, and of the content of every file, model and function that they name."""
    resources = (settings.vectors, settings.encoder, settings.unlabelled, settings.pos_corpus)
    specs = [*settings.gazetteer, *settings.base, *filter(None, resources)]
    return digest(asdict(settings), [_content(spec) for spec in specs if spec not in ("rules", "none")])


def _content(spec: str) -> str | None:
    kind, _, rest = spec.partition(":")
    for path in (Path(text) for text in (spec, rest) if text):
        if path.exists():
            return files_digest(_files_in(path) if path.is_dir() else [path])
    if kind == "file":
        return digest([_content(path) for path in rest.split(",")])
    if kind == "python":
        # The whole top-level package, since the function may call its neighbours.
        name = rest.partition(":")[0].partition(".")[0]
        found = importlib.util.find_spec(name) if name else None
        places = (found.submodule_search_locations or [found.origin or ""]) if found else [name, f"{name}.py"]
        return digest([_content(place) for place in places if place and Path(place).exists()])
    # An installed pipeline. A model of the Hugging Face hub is known by its name alone.
    return _version(rest or spec)


def _files_in(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return sorted(path for path in paths if path.is_file())


def _version(distribution: str) -> str | None:
    try:
        return importlib.metadata.version(distribution)
    except (importlib.metadata.PackageNotFoundError, ValueError):
        return None
