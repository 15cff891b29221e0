"""From paths, folders and globs to files, and from a file to blocks of UTF-8 bytes."""

import codecs
import glob
import gzip
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import IO, NamedTuple

from nerc.errors import UserError
from nerc.formats.labelsets import listed_names

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

STDIN = Path("-")
MAX_FILE_BYTES = 1 << 30  # of a file that is read whole
MAX_RECORD_BYTES = 1 << 27
_HEAD_BYTES = 1 << 16
_CHUNK_BYTES = 1 << 23
_PAPERWORK = re.compile(
    r"(readme|licen[sc]e|copying|citation|notice|note|changelog|cc-by.*|thumbs|dataset_info|dataset_dict|state)"
    r"(\.\w+)?|.*[-_.]patterns\.jsonl|patterns\.jsonl|~\$.*|.*~|.*\.(md|rst|conf|ini|cfg|toml|ya?ml|py|pyc|sh|ipynb|pdf|png|jpe?g|bak|log|rejects\.jsonl)",
    re.IGNORECASE,
)


def extension(path: Path) -> str:
    """The lower-case extension, looking through ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def sibling(path: Path, suffix: str) -> Path | None:
    """The file that has the same name but for its extension, if there is one."""
    stem = os.path.splitext(str(path).removesuffix(".gz"))[0]
    names = (stem + suffix, stem + suffix.upper(), f"{stem}{suffix}.gz")
    return next((Path(name) for name in names if os.path.isfile(name)), None)


def expand(paths: Paths) -> list[Path]:
    """The files named, each once. Folders and globs are sorted, and a brat pair is listed by its ``.ann``."""
    files: dict[str, Path] = {}
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = Path(given).expanduser()
        matches = [path]
        if path != STDIN and not path.exists():
            matches = [Path(name) for name in sorted(glob.glob(str(path), recursive=True), key=_natural)]
        if not matches or not str(given):
            raise UserError(f"{given}: there is no such file or folder.")
        found = [file for match in matches for file in (_walk(match) if match.is_dir() else [match])]
        if not found:
            raise UserError(f"{given}: the folder holds no files to read.")
        for file in found:
            file = (extension(file) == ".txt" and sibling(file, ".ann")) or file
            files.setdefault(os.path.abspath(file), file)
    if not files:
        raise UserError("No input file was named.")
    return list(files.values())


def _natural(name: str) -> tuple[str, str]:
    """Sorts part-2 before part-10."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(20), name), name


def _walk(folder: Path) -> Iterator[Path]:
    for root, folders, names in os.walk(folder):
        folders[:] = sorted((name for name in folders if not name.startswith((".", "__"))), key=_natural)
        for name in sorted(names, key=_natural):
            path = Path(root, name)
            paperwork = _PAPERWORK.fullmatch(name) or listed_names(path)
            if not name.startswith(".") and (not paperwork or sibling(path, ".ann")):
                yield path


def source_files(paths: Paths) -> list[Path]:
    """Every file that ``read`` opens."""
    files = []
    for file in expand(paths):
        text = sibling(file, ".txt") if extension(file) == ".ann" else None
        files += [file, text] if text else [file]
    return files


class Block(NamedTuple):
    """Whole records of a file, in UTF-8 that has not been checked yet."""

    source: str
    line: int
    data: bytes

    def text(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            line = self.line + self.data.count(b"\n", 0, error.start)
            raise UserError(f"{self.source}, line {line}: {NOT_UTF8}") from None


NOT_UTF8 = "the text is not UTF-8. Name its encoding, as in --encoding latin-1 (or cp1252, utf-16)."


def after_last_line(data: bytes) -> int:
    return data.rfind(b"\n") + 1


class Source:
    """A file or standard input, gzipped or not. It is read once, so a pipe will do."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self.encoding = path, encoding
        self.name = "standard input" if path == STDIN else os.fsencode(path).decode(errors="replace")
        self._file = sys.stdin.buffer if path == STDIN else path.open("rb")
        self._stream: IO[bytes] | gzip.GzipFile = self._file
        if hasattr(self._file, "peek") and self._file.peek(2).startswith(b"\x1f\x8b"):
            self._stream = gzip.GzipFile(fileobj=self._file)
        self._decoder = codecs.getincrementaldecoder(encoding)() if encoding else None
        self._lines_decoded = 0

    def __enter__(self) -> "Source":
        return self

    def __exit__(self, *_: object) -> None:
        if self.path != STDIN:
            self._file.close()

    @cached_property
    def raw_head(self) -> bytes:
        return self._read(_HEAD_BYTES)

    @cached_property
    def _head(self) -> bytes:
        return self._in_utf8(self.raw_head)

    @cached_property
    def has_bom(self) -> bool:
        return self._head.startswith(codecs.BOM_UTF8)

    @cached_property
    def head(self) -> str:
        """The first lines, for recognising the format."""
        text = self._head.decode("utf-8-sig", "replace")
        return text[: text.rfind("\n") + 1 or None] if len(self.raw_head) == _HEAD_BYTES else text

    def blocks(self, size: int | None, cut: Callable[[bytes], int] = after_last_line) -> Iterator[Block]:
        """Blocks of about ``size`` bytes, or the whole file as one if that is None.

        ``cut`` gives the last place in some bytes where a record starts, or 0.
        """
        line, held = 1, [self._head.removeprefix(codecs.BOM_UTF8)]
        total, unbroken = len(held[0]), 0
        while raw := self._read(size or _CHUNK_BYTES):
            chunk = self._in_utf8(raw)
            held.append(chunk)
            total += len(chunk)
            unbroken = 0 if b"\n" in chunk else unbroken + len(chunk)
            if size is None:
                self._check_size(total, MAX_FILE_BYTES, "the file")
                self._check_size(unbroken, MAX_RECORD_BYTES, "a line")
            elif len(raw) == size:
                data = b"".join(held)
                if end := cut(data):
                    yield Block(self.name, line, data[:end])
                    line += data.count(b"\n", 0, end)
                held, total = [data[end:]], len(data) - end
                self._check_size(total, MAX_RECORD_BYTES, f"the record at line {line}")
        data = b"".join([*held, self._in_utf8(b"")])
        del held
        if data or line == 1:
            yield Block(self.name, line, data)

    def whole(self) -> Block:
        return next(self.blocks(None))

    def binary(self) -> bytes:
        """The whole of a file that is not text."""
        chunks = [self.raw_head]
        while chunk := self._read(_CHUNK_BYTES):
            chunks.append(chunk)
            self._check_size(sum(map(len, chunks)), MAX_FILE_BYTES, "the file")
        return b"".join(chunks)

    @property
    def is_plain_file(self) -> bool:
        return self._stream is self._file and self.path.is_file()

    def refuse_if_too_large(self) -> None:
        """Say so before reading, where the size is known."""
        if self.is_plain_file:
            self._check_size(self.path.stat().st_size, MAX_FILE_BYTES, "the file")

    def _check_size(self, size: int, limit: int, what: str) -> None:
        if size > limit:
            raise UserError(f"{self.name}: {what} is larger than the limit of {limit >> 20:,} MiB. Split it.")

    def _read(self, size: int) -> bytes:
        try:
            return self._stream.read(size)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UserError(f"{self.name}: the gzip file is damaged or cut off ({error}).") from None

    def _in_utf8(self, raw: bytes) -> bytes:
        if self._decoder is None:
            return raw
        try:
            data = self._decoder.decode(raw, final=not raw).encode()
        except UnicodeError as error:
            line = self._lines_decoded + raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise UserError(
                f"{self.name}, line {line}: the text is not {self.encoding}. Check --encoding."
            ) from None
        self._lines_decoded += data.count(b"\n")
        return data
