"""The workspace's cached stages: folders named by a digest of all that went into them.

Prefect's own cache keys a path by its name and does not see changes in library code, so it would serve an
edited corpus stale. Tasks therefore leave it off, and keep their results here.
"""

import json
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from filelock import FileLock

from nerc.atomic import atomic
from nerc.errors import UserError
from nerc.tasks import workspace
from nerc.tasks.digests import code_digest, digest

MANIFEST = "stage.json"


def stage(kind: str, *inputs: Any) -> Path:
    """The folder for the stage made from these inputs: JSON values, and the folders of earlier stages."""
    names = [item.name if isinstance(item, Path) else item for item in inputs]
    return workspace.home() / "stages" / kind / digest(code_digest(), kind, names)


def is_complete(folder: Path) -> bool:
    """Whether a stage was finished, and none of its files has been lost, cut short or altered since."""
    try:
        checksums = json.loads((folder / MANIFEST).read_bytes())
        return all(_checksum(folder / name) == checksum for name, checksum in checksums.items())
    except (OSError, ValueError):
        return False


def cached(folder: Path, make: Callable[[Path], object]) -> Path:
    """The stage in ``folder``. Unless it is complete, ``make`` writes it into a new, empty folder."""
    # The lock makes a second run wait for a stage instead of replacing it under the first one's feet.
    with FileLock(folder.with_suffix(".lock")):
        if not is_complete(folder):
            with atomic(folder) as draft:
                draft.mkdir()
                make(draft)
                files = (path for path in draft.rglob("*") if path.is_file())
                checksums = {path.relative_to(draft).as_posix(): _checksum(path) for path in files}
                (draft / MANIFEST).write_text(json.dumps(checksums))
    return folder


def clean() -> int:
    """Drop every stage, with what killed runs left half written, and return the bytes freed."""
    home = workspace.location()
    if not (home / workspace.MANIFEST).exists():
        return 0
    if workspace.in_progress("flow"):
        raise UserError("A run is using the workspace. Clean it when that run has ended.")
    folders = [folder for folder in (home / "stages", home / "tagging") if folder.is_dir()]
    size = sum(path.stat().st_size for folder in folders for path in folder.rglob("*") if path.is_file())
    for folder in folders:
        shutil.rmtree(folder)
    return size


def _checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            value = zlib.crc32(block, value)
    return value
