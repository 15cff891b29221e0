"""The names of integer tags, from the files in which datasets keep them beside their rows."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

TAG_FIELDS = ("ner_tags", "tags", "labels", "ner", "ner_labels", "bio_tags", "word_labels", "label", "tag")
_LISTS = ("labels.txt", "labels.json", "label.json", "label2id.json", "id2label.json", "label_map.json")
_MAX_LIST_BYTES = 1 << 20


def listed_names(path: Path) -> tuple[str, ...] | None:
    """The tags in order, if the file is a list of them. A file of such a name may also be a corpus."""
    if path.name not in _LISTS or not path.is_file() or path.stat().st_size > _MAX_LIST_BYTES:
        return None
    text = path.read_text("utf-8-sig", "replace")
    try:
        value = json.loads(text) if path.suffix == ".json" else text.strip().splitlines()
        if isinstance(value, dict):
            by_id = (
                {int(k): v for k, v in value.items()} if "0" in value else {v: k for k, v in value.items()}
            )
            value = [by_id[n] for n in range(len(value))]
        return tuple(value) if "O" in value and all(re.fullmatch(r"\S+", name) for name in value) else None
    except (ValueError, LookupError, TypeError, RecursionError):
        return None


def dataset_names(path: Path, column: str | None, metadata: bytes | None = None) -> tuple[str, ...] | None:
    """From Parquet metadata, or else from a ``dataset_info.json`` or a list of tags beside the file."""
    info = path.parent / "dataset_info.json"
    try:
        described = json.loads(metadata)["info"] if metadata else json.loads(info.read_bytes())
        names = _feature_names(described["features"], column)
    except (OSError, ValueError, LookupError, TypeError):
        names = None
    return names or next(filter(None, (listed_names(path.parent / name) for name in _LISTS)), None)


def _feature_names(features: object, column: str | None) -> tuple[str, ...] | None:
    """The tags' names in a dataset's description of its features, in any of the shapes that it has had."""
    for name in (column, *TAG_FIELDS):
        feature: Any = features.get(name) if isinstance(features, Mapping) else None
        feature = feature[0] if isinstance(feature, list) and feature else feature
        inner = feature.get("feature", feature) if isinstance(feature, dict) else None
        if isinstance(inner, dict) and isinstance(inner.get("names"), list):
            return tuple(map(str, inner["names"]))
    return None
