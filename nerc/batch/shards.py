"""Cutting the input into shards, and keeping each one's result on disk until the job is done."""

import ctypes
import hashlib
import json
import os
import pickle
import platform
from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import pyarrow as pa

import nerc
from nerc.batch.job import Tagged, Tagging, TagJob, tag_shard
from nerc.formats.reading import Piece, pieces

# The same for any number of workers, so that the output is too. Larger ones only take more memory.
SHARD_BYTES = 1 << 20
# An encoder holds a vector per token, and is a thousand times slower.
ENCODER_SHARD_BYTES = 1 << 17
_MAX_FILES = 1000
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def shards(job: TagJob) -> Iterator[list[Piece]]:
    """Consecutive pieces of the input: one of a large file, or many small files."""
    size = ENCODER_SHARD_BYTES if job.tagging.load().settings.encoder else SHARD_BYTES
    held: list[Piece] = []
    count = 0
    for piece in pieces(job.files, job.options, size):
        held.append(piece)
        count += piece.part.size
        if count >= size // 2 or len(held) == _MAX_FILES:
            yield held
            held, count = [], 0
    if held:
        yield held


@dataclass(frozen=True)
class Work:
    """A shard on its way to a worker. ``result`` is named after its content, the model and the code."""

    payload: bytes
    size: int
    result: Path
    reused: bool

    @classmethod
    def of(cls, tagging: Tagging, shard: list[Piece], number: int, folder: Path, salt: bytes) -> "Work":
        payload = pickle.dumps((tagging, shard), pickle.HIGHEST_PROTOCOL)
        digest = hashlib.sha256(salt)
        digest.update(payload)
        size = sum(piece.part.size for piece in shard)
        result = folder / f"{number:07}-{digest.hexdigest()[:24]}.arrows"
        return cls(payload, size, result, _is_whole(result))


def _is_whole(result: Path) -> bool:
    try:
        read_result(result)
    except (OSError, ValueError, TypeError, pa.ArrowException):
        return False
    return True


def code_stamp() -> bytes:
    """Changes whenever nerc is upgraded or edited."""
    files = sorted(
        path for path in Path(nerc.__file__).parent.rglob("*") if path.suffix in (".py", ".txt", ".toml")
    )
    return repr([nerc.__version__, *(path.stat().st_mtime_ns for path in files)]).encode()


@cache
def _settle_in() -> None:
    """Prepare a process for one shard after another."""
    os.environ["OMP_NUM_THREADS"] = "1"  # for PyTorch, which an encoder imports on first use
    if platform.libc_ver()[0] == "glibc":
        # Keep freed arrays for the next shard. Faulting their pages in again takes a sixth of the time.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 1 << 25)
        mallopt(_M_TRIM_THRESHOLD, 1 << 29)


def do_work(payload: bytes, result: Path) -> None:
    """Tag a shard that this job pickled, and store the result. It is safe to do twice."""
    from threadpoolctl import threadpool_limits

    _settle_in()
    tagging, shard = pickle.loads(payload)
    tagging.load()
    # Workers fill the cores, and sums then come out the same in any number of them.
    with threadpool_limits(1):
        tagged = tag_shard(tagging, shard)
    facts = {f.name: getattr(tagged, f.name) for f in fields(tagged) if f.name != "tables"}
    draft = result.with_suffix(f".{os.urandom(4).hex()}.partial")
    # Arrow streams end to end. The last has no columns and holds the facts, so a file that is cut off shows.
    with draft.open("wb") as file:
        for table in [*tagged.tables, pa.Table.from_batches([], pa.schema([], {"facts": json.dumps(facts)}))]:
            with pa.ipc.new_stream(file, table.schema) as writer:
                writer.write_table(table)
    draft.replace(result)


def read_result(path: Path) -> Tagged:
    tables = []
    with pa.OSFile(str(path)) as file:
        while (table := pa.ipc.open_stream(file).read_all()).num_columns:
            tables.append(table)
    return Tagged(tables, **json.loads(table.schema.metadata[b"facts"]))
