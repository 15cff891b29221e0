"""Which reader a file needs, from its first lines and then its extension."""

import re

from nerc.errors import UserError
from nerc.formats import delimited, muc, parquet, slashed
from nerc.formats.layout import heading_roles
from nerc.formats.options import ReadOptions
from nerc.formats.schemes import MARKED_TAG
from nerc.formats.sources import NOT_UTF8, Source, extension

COLUMN_EXTENSIONS = (".conll", ".conllu", ".conllup", ".iob", ".iob2", ".bio", ".bioes", ".bmes", ".tsv")
_JSON_EXTENSIONS = (".jsonl", ".json", ".ndjson", ".jsonlines")
_READER_OF = {"conllu": "conll", **dict.fromkeys(("doccano", "labelstudio", "prodigy", "hf"), "jsonl")}
_JSON_START = re.compile(r'\s*(\[\s*)?(\{\s*"[^"\n]*"\s*:|\[\s*"[^\n]*",\s*\{\s*")')
_LOOSE_TAG = re.compile(f"{MARKED_TAG}|^([o0_-]|[A-Z][A-Z_]*)$")
_ROWS = 300
_FOREIGN = {
    b"PK\x03\x04": "a zip archive or a workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Office file. Save it as CSV or text",
    b"%PDF-": "a PDF. Extract its text first",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"#FORMAT=WebAnno": "WebAnno TSV, which nerc does not read. Export the project as CoNLL 2002",
    b"version https://git-lfs": "a Git LFS pointer. Run git lfs pull",
}


def recognise(source: Source, options: ReadOptions) -> str:
    """The name of the reader: conll, csv, jsonl, muc, slashed, text, parquet or docbin."""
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

    if suffix in _JSON_EXTENSIONS or _JSON_START.match(head):
        return "jsonl"
    if suffix in (".sgml", ".sgm", ".muc"):
        return "muc"
    if slashed.separator(head):
        return "slashed"
    rows = [cells for line in re.split(r"[\r\n]+", head, maxsplit=_ROWS)[:_ROWS] if (cells := line.split())]
    rows = [cells for cells in rows if not re.match(r"#|-DOCSTART-|<[^<>]*>?$", cells[0])] or rows
    named = options.token_column or options.tag_column or options.labels
    to_tag = suffix == ".txt" and not (
        options.annotations or options.expect_tokens or named or options.text_field
    )
    if to_tag and len(rows) < 20 and not re.search(r"\b[BI]-\w|-DOCSTART-|<", head):
        return "text"  # A few lines of prose may well end in O.
    tagged = head.startswith("-DOCSTART-") or _has_tag_column(rows)
    if _is_table(head, suffix, options, tagged):
        return "csv"
    if suffix in COLUMN_EXTENSIONS or named or tagged:
        return "conll"
    if suffix == ".csv":
        return "csv"
    if muc.SIGNATURE.search(head):
        return "muc"
    if suffix in (".xml", ".xmi") and options.annotations:
        raise UserError(
            f"{source.name} is XML without ENAMEX, TIMEX or NUMEX elements. nerc reads only MUC's."
        )
    # Without tags, only regularity tells a column file from prose.
    widths = set(map(len, rows))
    regular = widths == {1} or (len(widths) == 1 and max(widths) <= 10 and len(rows) > 20)
    return "conll" if regular and (options.expect_tokens or suffix not in (".txt", ".text", "")) else "text"


def _has_tag_column(rows: list[list[str]]) -> bool:
    """Whether short rows have tags in one place. Prose has O and U-boat too, but not row after row."""
    if len(rows) == 1:
        return len(rows[0]) < 5 and re.fullmatch(r"[BIS]-[A-Z_]{3,}", rows[0][-1]) is not None
    for position in (*range(-1, -12, -1), 0):
        cells = [row[position] for row in rows if 1 < len(row) < 20 and len(row) > -position]
        strict = [cell for cell in cells if delimited.is_tag(cell)]
        loose = sum(1 for cell in cells if _LOOSE_TAG.match(cell))
        # A file that writes nothing for O has tags in all its longer rows.
        enough = loose >= 0.6 * len(rows) or (position == -1 and loose == len(cells) > 1 and "O" not in cells)
        telling = set(strict) - {"O"} if position == 0 else strict or _mostly_outside(cells, rows)
        if enough and telling:
            return True
    return False


def _mostly_outside(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether a column writes o, or a zero among the names of types, for O."""
    zeros = cells.count("0") * any(cell.isupper() for cell in cells)
    return 2 * cells.count("o") > len(rows) or 3 * zeros > len(rows)


def _is_table(head: str, suffix: str, options: ReadOptions, tagged: bool) -> bool:
    """Whether a file has a header, a separator other than white space, or a spreadsheet's quotes."""
    dialect = delimited.find_dialect(head, options)
    roles = heading_roles(dialect.header)
    if dialect.has_tags and dialect.separator == "\t":
        return bool(dialect.header) or re.search(r'(?m)(^|\t)(""""|"O")(\t|\r?$)', head) is not None
    if dialect.has_tags:
        return True
    if tagged and not dialect.header_line:
        return False
    if suffix in (".csv", ".tsv") or options.text_field:
        return (
            len(dialect.header) > 1
            or (dialect.has_prose and suffix == ".tsv")
            or [name.lower() for name in dialect.header] == [(options.text_field or "text").lower()]
        )
    return dialect.header_line == 1 and {"id", "text"} <= roles.keys() and suffix != ".txt"
