"""What a user can say about how files are read. None of it is needed in the ordinary case."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path

from nerc.errors import UserError

FORMATS = (
    *("conll", "conllu", "csv", "muc", "slashed", "brat", "text", "parquet", "docbin"),
    *("jsonl", "doccano", "labelstudio", "prodigy", "hf"),
)
UNITS = ("codepoint", "utf16", "grapheme", "utf8")
_ALIASES = {
    **dict.fromkeys(("columns", "iob", "bio"), "conll"),
    **dict.fromkeys(("sgml", "ieer"), "muc"),
    **{"tsv": "csv", "txt": "text", "json": "jsonl", "spacy": "docbin", "huggingface": "hf"},
}


def format_name(name: str) -> str:
    """The usual spelling of a format's name."""
    name = re.sub(r"[-_ ]", "", name.lower())
    return _ALIASES.get(name, name)


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of ``read``, named as the flags.

    Attributes
    ----------
    format : str or None
        One of ``FORMATS``; recognised from each file when None.
    encoding : str or None
        The text encoding, if it is not UTF-8.
    labels : tuple of str or None
        The names of integer tags, in order. Also accepted as a comma-separated string, or the path of a
        file with a name per line.
    offsets : str or None
        What span offsets count, one of ``UNITS``.
    text_field : str or None
        The field or column that holds each record's text.
    token_column, tag_column : str or None
        A column's number from 1, or its name. Several tag columns, joined by commas, are nested layers.
    annotations : bool
        False for text that is about to be tagged: every record is kept, annotated or not.
    expect_tokens : bool
        Whether a ``.txt`` file with the same number of words on every line is a column file.
    whole_texts : bool
        Whether each of several text files is one document under its own name, as brat has them.
    """

    format: str | None = None
    encoding: str | None = None
    labels: tuple[str, ...] | None = None
    offsets: str | None = None
    text_field: str | None = None
    token_column: str | None = None
    tag_column: str | None = None
    annotations: bool = True
    expect_tokens: bool = False
    whole_texts: bool = False

    def __post_init__(self) -> None:
        if self.format is not None:
            if format_name(self.format) not in FORMATS:
                raise UserError(f"There is no format {self.format!r}. Choose from {', '.join(FORMATS)}.")
            object.__setattr__(self, "format", format_name(self.format))
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
                name = codecs.lookup(self.encoding).name
            except LookupError:
                raise UserError(
                    f"There is no encoding {self.encoding!r}. Common ones are latin-1, cp1252 and utf-16."
                ) from None
            object.__setattr__(self, "encoding", None if name.startswith("utf-8") else name)
        if self.offsets is not None:
            unit = re.sub(r"[-_ ]|s$", "", self.offsets.lower())
            if unit not in UNITS:
                raise UserError(f"--offsets takes one of {', '.join(UNITS)}, not {self.offsets!r}.")
            object.__setattr__(self, "offsets", unit)
        if self.labels is not None:
            object.__setattr__(self, "labels", _label_names(self.labels))
        for name in ("token_column", "tag_column"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, str(getattr(self, name)))


def _label_names(labels: object) -> tuple[str, ...]:
    if isinstance(labels, list | tuple):
        return tuple(map(str, labels))
    text = str(labels)
    if "," not in text and Path(text).is_file():
        text = Path(text).read_text("utf-8-sig", "replace")
    return tuple(name for part in re.split(r"[,\n]", text) if (name := part.strip(" \t\r\"'[]")))
