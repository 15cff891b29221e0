"""brat standoff: NAME.txt holds a text, and NAME.ann its annotations.

T1<TAB>PER 0 4<TAB>Mira
T2<TAB>ORG 12 18;19 24<TAB>Harrow Glass
"""

import re
from collections.abc import Sequence
from pathlib import Path

from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.formats.draft import Draft
from nerc.formats.notes import Notes, place, shown
from nerc.formats.offsets import UNIT_NAMES, Ruler, Span, agrees, converted
from nerc.formats.options import ReadOptions
from nerc.formats.sources import Source, extension, sibling

_ENTITY = re.compile(r"(T\S*)\s+(\S+) +(\d{1,10} +\d{1,10}(?: *; *\d{1,10} +\d{1,10})*)(?:[\t ](.*))?")
_OTHER = re.compile(r"(?:[REAMN]\d+\S*|\*)\s|#")


def parse(files: Sequence[tuple[Path, str]], options: ReadOptions, notes: Notes) -> Corpus:
    """The documents of some ``.ann`` files, each given with its id."""
    notes.recognise("brat standoff")
    draft = Draft(notes, options.offsets)
    for path, name in files:
        text_path = sibling(path, ".txt")
        if text_path is None or extension(path) != ".ann":
            raise UserError(f"{path}: brat needs NAME.ann and NAME.txt side by side, and one is missing.")
        with Source(text_path, options.encoding) as source:
            text, has_bom = source.whole().text(), source.has_bom
        with Source(path, options.encoding) as source:
            entries = _entries(source, notes)
        spans = [(at[0], at[-1], label, quote) for _, label, at, quote in entries]
        # brat counts a byte-order mark, unless an editor added it after the text was annotated.
        if has_bom and _agreement("\ufeff" + text, spans)[0] > _agreement(text, spans)[0]:
            text = "\ufeff" + text
        if any(len(at) > 2 for _, _, at, _ in entries):
            ruler = Ruler(text, options.offsets or _agreement(text, spans)[1])
            spans = [span for span, entry in zip(spans, entries) if _is_whole(text, entry, ruler, notes)]
        draft.add(text, spans, source.name, 0, name)
    return draft.finish()


Entry = tuple[str, str, list[int], str | None]


def _entries(source: Source, notes: Notes) -> list[Entry]:
    """Each text-bound annotation's place, type, offsets and quoted text."""
    entries: list[Entry] = []
    for number, line in enumerate(re.split(r"\r\n|[\r\n]", source.whole().text()), 1):
        where, line = place(source.name, number), line.lstrip(" \t")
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
