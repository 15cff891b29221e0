"""Which reader a file needs, from its first lines and then its extension."""

import re
from collections import Counter

from nerc.errors import UserError
from nerc.formats import delimited, muc, parquet
from nerc.formats.layout import heading_roles
from nerc.formats.options import ReadOptions
from nerc.formats.schemes import MARKED_TAG
from nerc.formats.sources import NOT_UTF8, Source, extension

COLUMN_EXTENSIONS = (".conll", ".conllu", ".conllup", ".iob", ".iob2", ".bio", ".bioes", ".bmes", ".tsv")
_JSON_EXTENSIONS = (".jsonl", ".json", ".ndjson", ".jsonlines")
_READER_OF = {"conllu": "conll", **dict.fromkeys(("doccano", "labelstudio", "prodigy", "hf"), "jsonl")}
_TAG = re.compile(f"{MARKED_TAG}|^O$")
_FOREIGN = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Office file. Save it as CSV or text",
    b"%PDF-": "a PDF. Extract its text first",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"version https://git-lfs": "a Git LFS pointer. Run git lfs pull",
}


def recognise(source: Source, options: ReadOptions) -> str:
    """The name of the reader: conll, csv, jsonl, muc, text, parquet or docbin."""
    suffix, raw = extension(source.path), source.raw_head
    if options.format in ("parquet", "docbin"):
        return options.format
    if (raw.startswith(parquet.SIGNATURE) and b"\0" in raw) or (suffix == ".parquet" and not options.format):
        return "parquet"
    if suffix == ".spacy":
        return "docbin"
    for signature, what in _FOREIGN.items():
        if raw.startswith(signature):
            raise UserError(f"{source.name} is {what}.")
    head = source.head
    if head.count("\0") > len(head) // 50 + 1:
        raise UserError(f"{source.name}, line 1: {NOT_UTF8}")
    if options.format:
        return _READER_OF.get(options.format, options.format)

    if suffix in _JSON_EXTENSIONS or re.match(
        r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^\n]*",\s*\{\s*")', head
    ):
        return "jsonl"
    if suffix in (".sgml", ".sgm", ".muc"):
        return "muc"
    if suffix == ".csv" and "\t" not in head:
        return "csv"
    rows = [line.split() for line in re.split(r"[\r\n]+", head, maxsplit=300)[:300]]
    rows = [cells for cells in rows if cells]
    rows = [cells for cells in rows if not cells[0].startswith("#")] or rows
    if _is_table(head, suffix, options):
        return "csv"
    tagged = sum(1 < len(cells) < 20 and any(map(_TAG.match, cells)) for cells in rows)
    width, regular = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    if 2 * tagged > len(rows) and (2 * regular >= len(rows)) and _tags_line_up(rows):
        return "conll"
    if (
        suffix in COLUMN_EXTENSIONS
        or head.startswith("-DOCSTART-")
        or options.token_column
        or options.tag_column
    ):
        return "conll"
    if muc.SIGNATURE.search(head):
        return "muc"
    if suffix == ".csv":
        return "csv"
    if suffix in (".xml", ".html", ".htm") and options.annotations:
        return "muc"
    # Without tags, only regularity tells a column file from prose.
    untagged = regular == len(rows) >= 3 and (width == 1 or (width < 12 and len(rows) > 20))
    named_text = suffix in (".txt", ".text", "")
    return "conll" if untagged and (options.expect_tokens or not named_text) else "text"


def _tags_line_up(rows: list[list[str]]) -> bool:
    """Whether one column is mostly tags. Prose has I, O and e-mail in it too."""
    columns = Counter(
        n - len(cells) if n else 0
        for cells in rows
        if len(cells) > 1
        for n, cell in enumerate(cells)
        if delimited.is_tag(cell) or (n == len(cells) - 1 and len(cells) < 4 and _TAG.match(cell))
    )
    if not columns:
        return sum(len(cells) < 5 and "o" in cells[1:] for cells in rows) > len(rows) / 2
    column, count = columns.most_common(1)[0]
    short = all(len(cells) < 4 for cells in rows) or len(rows) > 3 or column == -1
    return (
        short
        and 3 * count > len(rows)
        and (column != 0 or sum(len(cells) < 5 for cells in rows) > len(rows) / 2)
    )


def _is_table(head: str, suffix: str, options: ReadOptions) -> bool:
    """Whether a file has a header, a separator other than white space, or a spreadsheet's quotes."""
    dialect = delimited.find_dialect(head, options)
    roles = heading_roles(dialect.header)
    if dialect.has_tags and dialect.separator == "\t":
        return "tag" in roles or "word" in roles or bool(re.search(r'(?m)(^|\t)(""""|"O")(\t|\r?$)', head))
    if dialect.has_tags and not re.search(
        r"(?m)[ \t]O[ \t]*\r?$|\tO\t", head.replace(f"{dialect.separator} ", ",")
    ):
        return bool(dialect.header) or any(map(delimited.is_tag, re.split(r'[,;|\r\n"]', head)))
    if suffix in (".csv", ".tsv") or options.text_field:
        return len(dialect.header) > 1 or (
            dialect.header_line == 1 and ("text" in roles or bool(options.text_field))
        )
    return dialect.header_line == 1 and len(roles) > 1 and suffix != ".txt"
