"""MUC inline SGML, and the form that NIST's IE-ER corpus uses.

<DOC><DOCNO> 1 </DOCNO><TEXT><ENAMEX TYPE="PERSON">Mira</ENAMEX> sails.</TEXT></DOC>
<DOC><DOCNO> 2 </DOCNO><TEXT><b_enamex type="PERSON">Odo<e_enamex> rows.</TEXT></DOC>
"""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from html.entities import html5

from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.formats.documents import Part
from nerc.formats.draft import MAX_NESTING, Draft
from nerc.formats.notes import Notes, place, shown
from nerc.formats.offsets import Span
from nerc.formats.options import ReadOptions
from nerc.formats.sources import Block, Source

SIGNATURE = re.compile(r"<(?:b_)?(?:enamex|timex|numex)\s[^<>]*type|\A\s*<(?:ieer_)?doc[\s>]", re.IGNORECASE)
_TAG = re.compile(
    r"""<(/?)([A-Za-z][\w:.-]{0,40})(\s(?:[^<>"]|"[^<"]{0,500}"){0,1000}+)?/?>|<!--[^<]*?-->|<[?!][^<>]*>"""
)
_ENTITY_TAG = re.compile(r"(?:([be])_)?(enamex|timex|numex)")
_TYPE = re.compile(r"""\btype\s*=\s*(?:"([^"]*)"|'([^']*)'|“([^”]*)”|([^\s"'>]+))""", re.IGNORECASE)
_REFERENCE = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]{2,10});")
# The archive's record of a story, which annotators do not mark. It is dropped unless it holds entities.
_HEADERS = {"docno", "docid", "doctype", "date_time", "storyid", "fileid"}
_STRUCTURE = {
    "doc",
    "text",
    "txt",
    "p",
    "s",
    "body",
    "headline",
    "hl",
    "dateline",
    "slug",
    "trailer",
    "preamble",
}


def parts(source: Source, options: ReadOptions, size: int | None) -> Iterator[Part]:
    for block in source.blocks(size, lambda data: max(data.rfind(b"\n<DOC>"), data.rfind(b"\n<DOC ")) + 1):
        yield Part(
            partial(parse, block, options), len(block.data), block.data.count(b"\n") + block.data.count(b"<")
        )


def unescape(text: str) -> str:
    """Only references that end in a semicolon count, so that R&D and AT&T stay as they are."""

    def character(found: re.Match[str]) -> str:
        name = found[0][1:]
        if name[0] != "#":
            return html5.get(name, found[0])
        code = int(name[2:-1], 16) if name[1] in "xX" else int(name[1:-1])
        return chr(code) if code < 0x80 else html.unescape(found[0]) or chr(code)

    return _REFERENCE.sub(character, text) if "&" in text else text


class _Document:
    """The text and spans of one document, as its tags go by."""

    def __init__(self, line: int, id: str | None = None) -> None:
        self.line, self.id = line, id
        self.pieces: list[str] = []
        self.length = 0
        self.spans: list[Span] = []
        self.open: list[tuple[str, str, int, int]] = []  # element, type, start, line

    def write(self, text: str) -> None:
        self.pieces.append(text)
        self.length += len(text)

    def abandon(self, keep: int, source: str, notes: Notes) -> None:
        """Give up the elements that are still open, past the first ``keep``."""
        for element, label, _, line in self.open[keep:]:
            notes.add("unclosed", [f"{place(source, line)} ({element.upper()} {shown(label)})"])
        del self.open[keep:]

    def add_to(self, draft: Draft, source: str, keep_empty: bool) -> None:
        self.abandon(0, source, draft.notes)
        text = "".join(self.pieces)
        # Line breaks next to the outermost tags are layout. The text's own are written as references.
        lead = len(text) - len(text.lstrip(_LAYOUT))
        text = text.strip(_LAYOUT).replace(_LAYOUT, "\n")
        if keep_empty or text.strip():
            spans = [
                (min(max(start - lead, 0), len(text)), min(max(end - lead, 0), len(text)), label, None)
                for start, end, label, _ in self.spans
            ]
            draft.add(text, spans, source, self.line, self.id)


# Stands for a line break of the file, as opposed to one written as &#10;. No UTF-8 file can hold it.
_LAYOUT = "\ud800"


def parse(block: Block, options: ReadOptions, notes: Notes) -> Corpus:
    notes.recognise("MUC inline SGML")
    markup = re.sub(r"\r\n?", "\n", block.text())
    draft, source = Draft(notes, labelled=True), block.source
    closed = {name.lower() for name in re.findall(r"</([A-Za-z][\w:.-]{0,40})", markup)} | _STRUCTURE
    has_documents = re.search(r"<doc[\s>]", markup, re.IGNORECASE) is not None
    document, inside, line, at = _Document(block.line), False, block.line, 0

    def copy(text: str) -> None:
        nonlocal document, line
        # Without <DOC>, blank lines separate documents, as in a text file.
        for n, piece in enumerate([text] if has_documents else re.split(r"(\n\s*\n)", text)):
            line += piece.count("\n")
            if n % 2:
                document.add_to(draft, source, False)
                document = _Document(line)
            else:
                document.write(unescape(piece.replace("\n", _LAYOUT)))

    for tag in _TAG.finditer(markup):
        name = (tag[2] or "").lower()
        entity = _ENTITY_TAG.fullmatch(name)
        if tag.start() < at or (name and not entity and name not in closed and "=" not in tag[0]):
            continue  # such as <unknown> in running text
        copy(markup[at : tag.start()])
        at = tag.end()
        if entity and (tag[1] or entity[1] == "e"):
            _close(document, entity[2], place(source, line), source, notes)
        elif entity:
            given = _TYPE.search(tag[3] or "")
            label = unescape(given[given.lastindex or 1]).strip() if given else entity[2].upper()
            document.open.append((entity[2], label, document.length, line))
            if len(document.open) > MAX_NESTING:
                raise UserError(f"{place(source, line)}: more than {MAX_NESTING} elements are open at once.")
        elif name == "doc":
            document.add_to(draft, source, inside)
            given = re.search(r"""\b(?:id|docno)\s*=\s*["']([^"']*)""", tag[3] or "", re.IGNORECASE)
            document, inside = _Document(line, unescape(given[1]) if given else None), not tag[1]
        elif name in _HEADERS and not tag[1] and (end := _TAG.search(markup, at, at + 2000)) and end[1]:
            if name in ("docno", "docid") and not document.id:
                document.id = unescape(markup[at : end.start()].strip())
            at = end.end()
        elif name in _STRUCTURE:
            document.abandon(0, source, notes)
            if document.length and not markup[at : at + 1].isspace() and not tag[1]:
                document.write(_LAYOUT * ("".join(document.pieces[-3:])[-1:] not in (_LAYOUT, " ")))
        line += markup.count("\n", tag.start(), at)
    copy(markup[at:])
    document.add_to(draft, source, inside)
    # An element inside an identical one is nesting that the annotator wrote out, and no slip of a tool.
    return replace(draft.finish(), notes={"labelled": True, "keep_repeats": True})


def _close(document: _Document, element: str, where: str, source: str, notes: Notes) -> None:
    opened = [n for n, entry in enumerate(document.open) if entry[0] == element]
    if not opened:
        notes.add("unopened", [where])
        return
    document.abandon(opened[-1] + 1, source, notes)
    _, label, start, _ = document.open.pop()
    document.spans.append((start, document.length, label, None))
