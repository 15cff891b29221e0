"""Saving trained objects as data, so that loading one never runs code from the file.

A folder holds ``model.json``, which describes a tree of ``@storable`` dataclasses, and a file for each
NumPy array, Arrow array or table, and scikit-learn estimator in that tree.
"""

import dataclasses
import importlib
import json
import zlib
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from nerc import __version__
from nerc.errors import UserError

FORMAT_VERSION = 1
MANIFEST = "model.json"
_T = TypeVar("_T", bound=type)
_STORABLE: dict[str, type] = {}
# What skops may build beyond its own list of safe types.
_TRUSTED = [
    "nerc.learners.estimators.aleco.AlecoClassifier",
    "nerc.learners.estimators.c45.C45Classifier",
    "nerc.learners.estimators.cn2.CN2Classifier",
    "nerc.learners.estimators.pairwise.PairwiseSVM",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.gaussian_process._gpc._BinaryGaussianProcessClassifierLaplace",
    "sklearn.gaussian_process.kernels.ConstantKernel",
    "sklearn.gaussian_process.kernels.Product",
    "sklearn.gaussian_process.kernels.RBF",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
]


def storable(cls: _T) -> _T:
    """Let a dataclass be saved. Its module and name become part of the stored format."""
    _STORABLE[f"{cls.__module__}.{cls.__name__}"] = cls
    return cls


def save(value: Any, folder: Path) -> None:
    """Write storable dataclasses, arrays, tables, estimators and JSON values into a new folder."""
    folder.mkdir(parents=True, exist_ok=True)
    checksums: dict[str, int] = {}

    def attach(kind: str, suffix: str, content: bytes) -> dict[str, str]:
        name = f"{len(checksums):03}.{suffix}"
        (folder / name).write_bytes(content)
        checksums[name] = zlib.crc32(content)
        return {"kind": kind, "file": name}

    def describe(item: Any) -> Any:
        name = f"{type(item).__module__}.{type(item).__name__}"
        if name in _STORABLE:
            return {
                "kind": name,
                "fields": {f.name: describe(getattr(item, f.name)) for f in dataclasses.fields(item)},
            }
        if isinstance(item, dict):
            return {
                "kind": "dict",
                "items": [[describe(key), describe(entry)] for key, entry in item.items()],
            }
        if isinstance(item, list):
            return [describe(entry) for entry in item]
        if isinstance(item, tuple):
            return {"kind": "tuple", "items": describe(list(item))}
        if isinstance(item, np.ndarray):
            return attach("numpy", "bin", item.tobytes()) | {"dtype": item.dtype.str, "shape": item.shape}
        if isinstance(item, pa.Table):
            return attach("table", "arrow", _arrow_bytes(item))
        if isinstance(item, pa.Array):
            return attach("column", "arrow", _arrow_bytes(pa.table({"values": item})))
        if hasattr(item, "get_params"):
            return attach("estimator", "skops", _estimator_bytes(item))
        return item.item() if isinstance(item, np.generic) else item

    content = describe(value)
    manifest = {"format_version": FORMAT_VERSION, "nerc": __version__, "content": content, "crc32": checksums}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1), "utf-8")


def load(folder: Path) -> Any:
    """Read what ``save`` wrote."""
    if not (folder / MANIFEST).is_file():
        raise UserError(f"{folder} is not a saved model: it has no {MANIFEST}.")
    try:
        manifest = json.loads((folder / MANIFEST).read_text("utf-8"))
        if manifest["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"{folder} has model format {manifest['format_version']}, and this nerc reads up to "
                f"{FORMAT_VERSION}. Upgrade nerc to {manifest['nerc']} or later."
            )
        return _build(manifest["content"], folder, manifest["crc32"])
    except UserError:
        raise
    except (OSError, ValueError, KeyError, TypeError, ImportError) as error:
        raise UserError(f"The model in {folder} is damaged ({error}). Copy or export it again.") from error


def holds_only_a_model(folder: Path) -> bool:
    """Whether a folder is empty, or holds nothing but what ``save`` wrote."""
    names = {path.name for path in folder.iterdir()}
    try:
        return not names or names <= {MANIFEST, *json.loads((folder / MANIFEST).read_bytes())["crc32"]}
    except (OSError, ValueError, KeyError, TypeError):
        return False


def _build(node: Any, folder: Path, checksums: dict[str, int]) -> Any:
    if isinstance(node, list):
        return [_build(entry, folder, checksums) for entry in node]
    if not isinstance(node, dict):
        return node
    kind = node["kind"]
    if kind in ("dict", "tuple"):
        return (dict if kind == "dict" else tuple)(_build(node["items"], folder, checksums))
    if "fields" in node:
        if kind.startswith("nerc.") and not kind.startswith(("nerc.cli", "nerc.flows", "nerc.tasks")):
            importlib.import_module(kind.rpartition(".")[0])
        return _STORABLE[kind](
            **{key: _build(entry, folder, checksums) for key, entry in node["fields"].items()}
        )
    content = np.fromfile(folder / Path(node["file"]).name, np.uint8)
    if zlib.crc32(content.data) != checksums[node["file"]]:
        raise ValueError(f"{node['file']} is cut short or altered")
    if kind == "numpy":
        return content.view(node["dtype"]).reshape(node["shape"])
    if kind == "estimator":
        return importlib.import_module("skops.io").loads(content.tobytes(), trusted=_TRUSTED)
    table = pa.ipc.open_stream(pa.py_buffer(content)).read_all()
    return table if kind == "table" else table["values"].combine_chunks()


def _estimator_bytes(estimator: Any) -> bytes:
    skops = importlib.import_module("skops.io")
    content = skops.dumps(estimator)
    if unknown := sorted(set(skops.get_untrusted_types(data=content)) - set(_TRUSTED)):
        raise UserError(f"{type(estimator).__name__} cannot be saved safely: it holds {', '.join(unknown)}.")
    return content


def _arrow_bytes(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()
