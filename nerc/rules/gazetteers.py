"""Reading the user's own lists: text files, two-column tables, spaCy patterns, and folders of those."""

import csv
import io
import json
import logging
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from nerc.errors import UserError

logger = logging.getLogger(__name__)

_SUFFIXES = (".txt", ".lst", ".csv", ".tsv", ".jsonl")
_TYPE_HEADERS = {"type", "label", "tag", "class", "category", "entity_type", "tipo", "etiqueta"}
_SYNONYMS = {
    **dict.fromkeys(("PER", "PERS", "PERSON", "PERSONS", "PEOPLE"), "PERSON"),
    **dict.fromkeys(
        ("ORG", "ORGS", "ORGANISATION", "ORGANISATIONS", "ORGANIZATION", "ORGANIZATIONS"), "ORGANIZATION"
    ),
    **dict.fromkeys(("LOC", "LOCATION", "LOCATIONS", "PLACE", "PLACES"), "LOCATION"),
}
# Lists often capitalise every entry. Up to this length an entry keeps its capitals, as it may also be an
# ordinary word ("Gap", "Apple"); a longer one ("Ibuprofen") matches in any case.
SHORT_ENTRY = 6
MAX_VARIANTS = 1000


def gazetteer_files(paths: Sequence[str | Path]) -> list[Path]:
    """Every file that ``read_gazetteers`` opens."""
    files = []
    for path in map(Path, paths):
        if not path.exists():
            raise UserError(f"The gazetteer {path} does not exist.")
        found = [path] if path.is_file() else sorted(file for file in path.rglob("*") if _is_list(file, path))
        if not found:
            raise UserError(f"The gazetteer folder {path} holds no {', '.join(_SUFFIXES)} file.")
        files += found
    return files


def read_gazetteers(paths: Sequence[str | Path]) -> dict[str, list[str]]:
    """The entries of each type. An entry in lower case matches text in any case."""
    lists: dict[str, list[str]] = {}
    for path in gazetteer_files(paths):
        reader = {".csv": _table, ".tsv": _table, ".jsonl": _patterns}.get(path.suffix.lower(), _lines)
        pairs = [(_type(label), entry) for label, entry in reader(path, _text(path)) if entry.strip()]
        if not pairs:
            raise UserError(f"The gazetteer {path} has no entries.")
        for label, entry in pairs:
            lists.setdefault(label, []).append(entry)
    if "NONE" in lists:
        raise UserError("A gazetteer's type cannot be NONE. Give it another name.")
    return dict(sorted(lists.items()))


def _is_list(file: Path, folder: Path) -> bool:
    hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
    notes = file.stem.upper() in ("README", "LICENSE", "LICENCE")
    return file.is_file() and file.suffix.lower() in _SUFFIXES and not hidden and not notes


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"The gazetteer {path} is not UTF-8 text ({error}). Save it as UTF-8.") from error


def _type(label: str) -> str:
    label = "_".join(label.split())
    return _SYNONYMS.get(label.upper(), label)


def _loosened(label: str, entry: str) -> tuple[str, str]:
    entry = entry.strip()
    keeps_case = len(entry) <= SHORT_ENTRY or _type(label) in _SYNONYMS.values()
    return label, entry if keeps_case else entry.lower()


def _lines(path: Path, text: str) -> Iterator[tuple[str, str]]:
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("# ")]
    if lines and all("\t" in line.strip() for line in lines):
        return _table(path, text)
    return (_loosened(path.stem.upper(), line) for line in lines)


def _table(path: Path, text: str) -> Iterator[tuple[str, str]]:
    opening = text.lstrip().partition("\n")[0]
    delimiter = "\t" if "\t" in opening or path.suffix.lower() == ".tsv" else max(",;", key=opening.count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        for fields in reader:
            row = [field.strip() for field in fields if field.strip()]
            if len(row) > 2 or (row and rows and len(row) != len(rows[0])):
                raise UserError(
                    f"{path}, line {reader.line_num}: found {len(row)} values. Every line needs an entry "
                    f"and its type; put an entry that holds {delimiter!r} in double quotes."
                )
            rows += [row] if row else []
    except csv.Error as error:
        raise UserError(f"{path}, line {reader.line_num}: {error}.") from error
    if not rows or len(rows[0]) == 1:
        return (_loosened(path.stem.upper(), entry) for [entry] in rows)
    header = [field.lower().replace(" ", "_") in _TYPE_HEADERS for field in rows[0]]
    if any(header):
        column, rows = header.index(True), rows[1:]
    else:
        # Types repeat and entries do not. Where that does not tell, the type is the one in capitals.
        merits = [(-len(set(values)), all(map(str.isupper, values))) for values in zip(*rows)]
        column = 0 if merits[0] > merits[1] else 1
    return (_loosened(row[column], row[1 - column]) for row in rows)


def _patterns(path: Path, text: str) -> Iterator[tuple[str, str]]:
    skipped = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            label, pattern = record["label"].strip(), record["pattern"]
            variants = [pattern] if isinstance(pattern, str) else _variants(pattern)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(
                f'{path}, line {number}: expected a pattern like {{"label": "DRUG", "pattern": "aspirin"}}.'
            ) from error
        skipped += [] if variants else [number]
        yield from ((label, variant) for variant in variants)
    if skipped:
        logger.warning(
            "%s: left out %d patterns (the first on line %d) that match on more than the text of tokens.",
            *(path, len(skipped), skipped[0]),
        )


def _variants(tokens: list[dict[str, Any]]) -> list[str]:
    """The phrases that a token pattern spells out; none if it needs a tagger or a regular expression."""
    choices, n_variants = [], 1
    for token in tokens:
        attributes = {key.lower(): value for key, value in token.items()}
        operator = attributes.pop("op", None)
        if operator not in (None, "?") or len(attributes) != 1:
            return []
        [(key, value)] = attributes.items()
        options = value.get("IN") if isinstance(value, dict) and len(value) == 1 else [value]
        if key not in ("lower", "orth", "text", "norm") or not options:
            return []
        choices.append([*options, ""] if operator else options)
        n_variants *= len(choices[-1])
    return [" ".join(words) for words in product(*choices)] if n_variants <= MAX_VARIANTS else []
