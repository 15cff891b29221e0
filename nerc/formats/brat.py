"""brat standoff: NAME.txt holds a text, and NAME.ann its annotations.

T1<TAB>PER 0 4<TAB>Mira
T2<TAB>ORG 12 18;19 24<TAB>Harrow Glass
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.formats.draft import Draft
from nerc.formats.notes import Notes, place, shown
from nerc.formats.offsets import UNIT_NAMES, Ruler, Span, agrees, converted
from nerc.formats.options import ReadOptions
from nerc.formats.sources import Block, Source, sibling

_ENTITY = re.compile(
    r"(T\S*)\s+(\S+(?: [^\s\d]\S*){0,9})\s+(\d{1,10}\s+\d{1,10}(?: *; *\d{1,10}\s+\d{1,10})*)(?:\s(.*))?"
)
_OTHER = re.compile(r"(?:[REAMN]\d+\S*|\*)\s|#")


class Pair(NamedTuple):
    """A document's id and both of its files."""

    id: str
    text: Block
    has_bom: bool
    annotations: Block


def load(path: Path, id: str, options: ReadOptions) -> Pair:
    text_path = sibling(path, ".txt")
    if text_path is None:
        raise UserError(f"{path}: brat keeps the text in a .txt file of the same name, and there is none.")
    with Source(text_path, options.encoding) as text, Source(path, options.encoding) as annotations:
        return Pair(id, text.whole(), text.has_bom, annotations.whole())


def parse(pairs: Sequence[Pair], options: ReadOptions, notes: Notes) -> Corpus:
    notes.recognise("brat standoff")
    draft = Draft(notes, options.offsets)
    for name, block, has_bom, annotations in pairs:
        text, entries = block.text(), _entries(annotations, notes if options.annotations else Notes())
        spans = [(at[0], at[-1], label, quote) for _, label, at, quote in entries]
        # brat counts a byte-order mark, unless an editor added it after the text was annotated.
        if has_bom and _agreement("\ufeff" + text, spans)[0] > _agreement(text, spans)[0]:
            text = "\ufeff" + text
        if options.annotations and any(len(at) > 2 for _, _, at, _ in entries):
            ruler = Ruler(text, options.offsets or _agreement(text, spans)[1])
            spans = [span for span, entry in zip(spans, entries) if _is_whole(text, entry, ruler, notes)]
        draft.add(text, spans if options.annotations else None, annotations.source, 0, name)
    return draft.finish()


Entry = tuple[str, str, list[int], str | None]


def _entries(block: Block, notes: Notes) -> list[Entry]:
    """Each text-bound annotation's place, type, offsets and quoted text."""
    entries: list[Entry] = []
    for number, line in enumerate(re.split(r"\r\n|[\r\n]", block.text()), 1):
        where, line = place(block.source, number), line.lstrip(" \t")
        if found := _ENTITY.fullmatch(line):
            pairs = sorted([int(n) for n in pair.split()] for pair in found[3].split(";"))
            quote = found[4] if found[4] and found[4].strip() else None
            entries.append((f"{where} ({found[1]})", found[2], [n for pair in pairs for n in pair], quote))
        elif _OTHER.match(line):
            notes.add("other_annotations", [] if "other_annotations" in notes.findings else [where])
        elif entries and entries[-1][3] and line.strip() and not re.match(r"T\d+\s", line):
            # Scripts that write brat often leave a line break in the quoted text.
            before, label, at, quote = entries[-1]
            if len(f"{quote}\n{line}".strip()) <= at[-1] - at[0]:
                entries[-1] = before, label, at, f"{quote}\n{line}"
            else:
                notes.add("unreadable_spans", [f"{where}: {shown(line)} is no brat annotation"])
        elif line.strip():
            notes.add("unreadable_spans", [f"{where}: {shown(line)} is no brat annotation"])
    return entries


def _agreement(text: str, spans: Sequence[Span]) -> tuple[int, str]:
    """The most spans that cover their quoted text in any one unit, and that unit."""
    best = (-1, "")
    for unit in UNIT_NAMES:
        count = sum(agrees(text, span) for span in converted(text, spans, unit))
        best = (count, unit) if count > best[0] else best
        if count == len(spans):
            break
    return best


def _is_whole(text: str, entry: Entry, ruler: Ruler, notes: Notes) -> bool:
    """Whether only white space lies between an annotation's fragments, as when it crosses a line break."""
    where, _, offsets, _ = entry
    at = [ruler.to_points(offset) for offset in offsets]
    whole = not any(text[end:start].strip() for end, start in zip(at[1::2], at[2::2]))
    if len(at) > 2:
        notes.add("joined" if whole else "discontinuous", [where])
    return whole
