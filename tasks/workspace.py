"""The folder that holds cached stages, both databases and the registered models."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from nerc import __version__
from nerc.atomic import atomic
from nerc.errors import UserError

FORMAT_VERSION = 1
MANIFEST = "workspace.json"


def location() -> Path:
    """Where the workspace is, or would be."""
    return Path(os.environ.get("NERC_HOME") or ".nerc").expanduser().resolve()


def home() -> Path:
    """The workspace, made on first use."""
    folder = location()
    if not (folder / MANIFEST).exists():
        try:
            # It holds copies of the user's corpora: keep them from other accounts and out of git.
            folder.mkdir(mode=0o700, parents=True)
            (folder / ".gitignore").write_text("*\n")
        except FileExistsError:
            if not folder.is_dir():
                raise UserError(f"The workspace {folder} is a file. Set NERC_HOME to a folder.") from None
        with atomic(folder / MANIFEST) as draft:
            draft.write_text(json.dumps({"format_version": FORMAT_VERSION, "nerc": __version__}))
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        newer = manifest["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{folder / MANIFEST} is damaged. Delete it, and nerc writes a new one.") from error
    if newer:
        raise UserError(
            f"The workspace {folder} has format {manifest['format_version']}, and this nerc reads up to "
            f"{FORMAT_VERSION}. Upgrade nerc, or set NERC_HOME to another folder."
        )
    return folder


def lock(name: str) -> FileLock:
    """A lock among all processes that share the workspace. It is freed when its holder dies."""
    return FileLock(home() / "locks" / f"{name}.lock")


@contextmanager
def alive(kind: str, key: str) -> Iterator[None]:
    """Mark something, such as a run, as in progress. If the process is killed, ``abandoned`` finds it."""
    marker = home() / "running" / kind / key
    marker.parent.mkdir(parents=True, exist_ok=True)
    with _lock_of(marker):
        marker.touch()
        try:
            yield
        finally:
            _forget(marker)


def in_progress(kind: str) -> list[str]:
    """The keys that live processes have marked with ``alive``."""
    return [marker.name for marker in home().glob(f"running/{kind}/*") if _is_held(marker)]


def abandoned(kind: str) -> Iterator[str]:
    """The keys whose processes died inside ``alive``. Each is forgotten once the caller has dealt with it."""
    for marker in home().glob(f"running/{kind}/*"):
        if not _is_held(marker) and marker.exists():
            yield marker.name
            _forget(marker)


def _lock_of(marker: Path) -> FileLock:
    return lock(f"{marker.parent.name}-{marker.name}")


def _forget(marker: Path) -> None:
    marker.unlink(missing_ok=True)
    Path(_lock_of(marker).lock_file).unlink(missing_ok=True)  # Or every run would leave some behind.


def _is_held(marker: Path) -> bool:
    try:
        with _lock_of(marker).acquire(timeout=0):
            return False
    except Timeout:
        return True
