"""Digests of the files and folders that a base reads."""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def content_digest(paths: Iterable[str | Path]) -> str:
    """A digest of these files, and of every file under these folders."""
    total = hashlib.sha256()
    for path in map(Path, paths):
        for file in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
            with file.open("rb") as stream:
                total.update(file.name.encode() + hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()
