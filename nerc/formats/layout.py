"""Which column of a token-per-row file holds the tokens, which the tags, and so on."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, to_numpy
from nerc.errors import UserError
from nerc.formats.cells import changes, matches
from nerc.formats.options import ReadOptions
from nerc.formats.schemes import MARKED_TAG, OUTSIDE_TAG, entities

SAMPLE_ROWS = 50_000
_HEADINGS = {
    "word": r"(token|word|form|wort|palabra|mot|woord)s?|(token|word)(text|form)",
    "text": r"(raw|full)?text[eo]?|content|body|sentence|document|message",
    "tag": r"(ner?|bio|iob2?|bioes|entity|gold|true)?(tag|label|class|type)s?"
    r"|ner?|bio|iob2?|entity|gold|etiqueta",
    "sentence": r"(sent|sentence|satz|frase|phrase|oraci[oó]n|zin|seq)(id|idx|no|nr|num|number|index)?|sid",
    "document": r"(doc|document|file|article)(id|idx|no|nr|num|number|name)?",
    "pos": r"[ux]?pos(tags?)?",
    "lemma": r"lemmas?",
    "id": r"id",
}


@dataclass(frozen=True)
class Layout:
    """Column numbers from 0. Other columns of tags are ``inner`` if they nest, or else ``unread``."""

    word: int
    tags: tuple[int, ...] = ()
    inner: tuple[int, ...] = ()
    unread: tuple[int, ...] = ()
    pos: int | None = None
    lemma: int | None = None
    index: int | None = None
    sentence: int | None = None
    document: int | None = None


def heading_roles(header: list[str]) -> dict[str, int]:
    """The first column for each role that a row of headings names, in any case and spelling."""
    roles: dict[str, int] = {}
    for column, heading in enumerate(header):
        plain = re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading[:80].lower())
        for role, pattern in _HEADINGS.items():
            if re.fullmatch(pattern, plain):
                roles.setdefault(role, column)
    return roles


@lru_cache(maxsize=64)
def text_column(header: tuple[str, ...]) -> int | None:
    """The column called text, or else one with a name that means the same."""
    plain = [name.strip().lower() for name in header]
    # "document" and "Sentence #" are as likely to hold an id, so they come last.
    surest = next((n for n in ("text", "content", "body", "message", "sentence") if n in plain), None)
    return plain.index(surest) if surest else heading_roles(list(header)).get("text")


def column_number(choice: str, header: list[str], width: int, source: str) -> int:
    """The column that a user named, or numbered from 1 (from the end if negative)."""
    names = [name.strip().lower() for name in header]
    if choice.strip().lower() in names:
        return names.index(choice.strip().lower())
    if re.fullmatch(r"\s*-?[0-9]{1,6}\s*", choice) and 0 < abs(int(choice)) <= width:
        return int(choice) - 1 if int(choice) > 0 else width + int(choice)
    raise UserError(f"{source} has no column {choice!r}. It has {', '.join(header) or width}.")


def infer_layout(
    columns: list[pa.DictionaryArray], header: list[str], options: ReadOptions, source: str
) -> Layout:
    """The layout that the user, the headings and the first rows imply, in that order of authority."""
    columns = [column[:SAMPLE_ROWS] for column in columns]
    named = heading_roles(header)
    word = named.get("word", named.get("text") if named.get("text") != named.get("sentence") else None)
    if options.token_column:
        word = column_number(options.token_column, header, len(columns), source)
    free = [n for n in range(len(columns)) if n != word and n not in (named.get("pos"), named.get("lemma"))]
    candidates = _tag_columns({n: columns[n] for n in free}, options) if len(columns) > 1 else []
    if word is None and len(candidates) == len(columns):
        candidates = candidates[1:]

    inner: tuple[int, ...] = ()
    if options.tag_column:
        tags = tuple(column_number(n, header, len(columns), source) for n in options.tag_column.split(","))
    elif "tag" in named and (named["tag"] in candidates or not candidates):
        tags = (named["tag"],)
    else:
        tags, inner = _outer_layer(columns, candidates)

    rest = [n for n in free if n not in candidates and n not in tags]
    unread = tuple(n for n in candidates if n not in (*tags, *inner) and not options.tag_column)
    layout = Layout(0, tags, inner, unread, named.get("pos"), named.get("lemma"))
    layout = replace(layout, sentence=named.get("sentence"), document=named.get("document"))
    rest = [n for n in rest if n not in (layout.sentence, layout.document)]
    while len(rest) > (word is None) and (role := _counter_role(columns[rest[0]])):
        if (word is not None and rest[0] > word) or (role == "sentence" and header and "id" not in named):
            break
        if getattr(layout, role) is None:
            layout = replace(layout, **{role: rest[0]})  # type: ignore[arg-type]
        rest.pop(0)
    if word is None and not rest and header:
        raise UserError(
            f"{source} has no column of tokens, only {', '.join(header)}. Name one with --token-column."
        )
    if word is None:
        word = rest.pop(0) if rest else next((n for n in range(len(columns)) if n not in tags), 0)
    for n in rest if not header else ():
        if layout.lemma is None and _is_lemma(columns[n], columns[word]):
            layout = replace(layout, lemma=n)
        elif layout.pos is None and word < n <= word + 2 and _is_pos(columns[n]):
            layout = replace(layout, pos=n)
    return replace(layout, word=word)


def _share(flags: Array) -> float:
    return np.count_nonzero(flags) / max(len(flags), 1)


def _tag_columns(columns: dict[int, pa.DictionaryArray], options: ReadOptions) -> list[int]:
    outside = {n: matches(column, OUTSIDE_TAG) for n, column in columns.items()}
    marked = {n: matches(column, MARKED_TAG) for n, column in columns.items()}
    found = [n for n in columns if _share(outside[n] | marked[n]) > 0.5]
    # Some files write _, - or nothing for O, and some give bare type names.
    found = found or [
        n
        for n, column in columns.items()
        if (marked[n].any() and _share(marked[n] | matches(column, r"^[-_0]?$")) > 0.9)
        or (n > 0 and _has_bare_types(column))
    ]
    numbered = [
        n
        for n, column in columns.items()
        if n and matches(column, r"^\d+$").all() and (options.labels or _share(matches(column, "^0$")) > 0.5)
    ]
    return found or numbered[-1:]


def _has_bare_types(column: pa.DictionaryArray) -> bool:
    outside, names = matches(column, "^[Oo0]$"), matches(column, r"^\pL[\w./-]*$")
    return _share(outside) > 0.2 and _share(outside | names) > 0.95 and bool(names.any())


def _outer_layer(
    columns: list[pa.DictionaryArray], candidates: list[int]
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The last tag column that holds entities, unless it only nests inside an earlier one."""
    if len(candidates) < 2:
        return tuple(candidates), ()
    tagged = {n: ~matches(columns[n], OUTSIDE_TAG) for n in candidates}
    phrases = {n: matches(columns[n], r"^[BIES]-(NP|VP|PP|NC|VC|PC)$").sum() for n in candidates}
    layers = [n for n in candidates if 2 * phrases[n] <= tagged[n].sum()] or candidates
    inner: list[int] = []
    while len(layers) > 1 and _nests(columns[layers[-1]], [columns[n] for n in layers[:-1]]):
        inner.insert(0, layers.pop())
    return (layers[-1],), tuple(inner)


def _nests(column: pa.DictionaryArray, earlier: list[pa.DictionaryArray]) -> bool:
    """Whether nearly all of a column's entities lie inside longer ones. Another tagger's would equal them."""
    no_starts = np.zeros(0, np.int64)
    inner = entities(column, no_starts)
    for other in earlier:
        outer = entities(other, no_starts)
        if len(outer.first):
            around = np.maximum(np.searchsorted(outer.first, inner.first, "right") - 1, 0)
            within = (outer.first[around] <= inner.first) & (inner.stop <= outer.stop[around])
            shorter = inner.stop - inner.first < (outer.stop - outer.first)[around]
            sparse = 3 * (inner.stop - inner.first).sum() <= 2 * (outer.stop - outer.first).sum()
            if not len(within) or (sparse and _share(within) > 0.9 and _share(within & shorter) > 0.5):
                return True
    return False


def _counter_role(column: pa.DictionaryArray) -> str | None:
    """Whether a column counts tokens, names sentences, or neither."""
    numbers = _share(matches(column, r"^\d+([-.]\d+)?$"))
    repeats = _share(~changes(column) | matches(column, "^$"))
    if repeats > (0.3 if _share(matches(column, r"\d$|^$")) > 0.9 else 0.8):
        return "sentence" if _share(matches(column, r"\d|^$")) > 0.9 else None
    return "index" if numbers > 0.9 else None


def _is_lemma(column: pa.DictionaryArray, words: pa.DictionaryArray) -> bool:
    first, second = (pc.utf8_lower(c[:2000].dictionary_decode()) for c in (column, words))
    return _share(to_numpy(pc.equal(first, second))) > 0.4


def _is_pos(column: pa.DictionaryArray) -> bool:
    return _share(matches(column, r"^\p{Lu}[^#]*$")) > 0.5 and len(np.unique(to_numpy(column))) < 1000
