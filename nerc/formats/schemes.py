"""From a tag per token to entities, in IOB1, IOB2, BIOES, BILOU, I-only or bare type names.

One rule reads them all, conlleval's: an entity opens at B or S, and wherever no earlier one goes on.
"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, strings, to_arrow, to_numpy

OUTSIDE, BEGIN, INSIDE, END, SINGLE, BARE, STRAY = range(7)
UNTYPED = "ENTITY"
MAX_LAYERS = 20
_ROLES = {"B": BEGIN, "I": INSIDE, "M": INSIDE, "E": END, "L": END, "S": SINGLE, "U": SINGLE}
_PREFIXED = re.compile(r"([BIMELSUbimelsu])[-_:\u2010-\u2014]\s*(\S.*)", re.DOTALL)
_SUFFIXED = re.compile(r"(\S.*)[-_]([BIELSU])")
_NAME = re.compile(r"[^\W\d][\w./-]*")

# The same for Arrow, to recognise a column of tags.
MARKED_TAG = "^([BIMELSUbimelsu][-_].+|[BIELSU][:\u2010-\u2014][A-Za-z].*|[BI]|[A-Za-z]{2,}[-_][BIELSU])$"
OUTSIDE_TAG = r"^[Oo]$"


@dataclass(frozen=True)
class Entities:
    """Ranges of tokens with their types, and the tokens whose tags broke the scheme."""

    first: Array
    stop: Array
    label: pa.Array
    scheme: str
    repaired: Array
    stray: Array


def layers(tags: list[str]) -> list[list[str]]:
    """The tags at each depth, where nested entities share a cell, as in ``B-ORG|B-LOC``."""
    stacks = [re.split(r"\|(?=[BIESLU]-|O(?:\||$))", tag, maxsplit=MAX_LAYERS - 1) for tag in tags]
    depths = range(max(map(len, stacks), default=1))
    return [[stack[depth] if depth < len(stack) else "O" for stack in stacks] for depth in depths]


def _parse(tag: str) -> tuple[int, str]:
    if tag in ("O", "o", "_", "-"):
        return OUTSIDE, ""
    if found := _PREFIXED.fullmatch(tag):
        return _ROLES[found[1].upper()], found[2]
    if found := _SUFFIXED.fullmatch(tag):
        return _ROLES[found[2]], found[1]
    if tag in _ROLES:
        return _ROLES[tag], UNTYPED
    return (BARE if _NAME.fullmatch(tag) else STRAY), tag


def entities(tags: pa.DictionaryArray, sentence_starts: Array) -> Entities:
    """The entities in a column of tags. None crosses the start of a sentence."""
    parsed = [_parse(tag) for tag in tags.dictionary.to_pylist()]
    role_of = np.array([role for role, _ in parsed], np.int8)
    codes = to_numpy(tags)
    counts = np.bincount(codes, minlength=len(parsed))
    marked = (role_of >= BEGIN) & (role_of <= SINGLE)
    untyped = np.array([name == UNTYPED for _, name in parsed], np.bool_) & marked
    if counts[untyped].sum() < counts[marked & ~untyped].sum():
        role_of[untyped] = STRAY
    empty = np.array([name in ("", "0") for _, name in parsed], np.bool_) & (role_of == STRAY)
    if counts[empty].sum() > counts[role_of == OUTSIDE].sum():  # the file writes nothing, or a zero, for O
        role_of[empty] = OUTSIDE
    bare = counts[role_of == BARE].sum() > counts[marked].sum()
    role_of[role_of == BARE] = INSIDE if bare else STRAY
    names, type_of = np.unique(np.array([name for _, name in parsed], object), return_inverse=True)

    roles = role_of[codes]
    at = np.flatnonzero((roles != OUTSIDE) & (roles != STRAY))
    role, kind = roles[at], type_of[codes[at]]
    starts_sentence = np.zeros(len(codes) + 1, np.bool_)
    starts_sentence[sentence_starts] = True
    follows = (np.diff(at, prepend=-2) == 1) & (np.diff(kind, prepend=-1) == 0) & ~starts_sentence[at]
    follows[1:] &= role[:-1] < END
    opens = ~follows | (role == BEGIN) | (role == SINGLE)
    closes = np.roll(opens, -1)

    wrong = opens & ((role == INSIDE) | (role == END))
    if 4 * np.count_nonzero(role >= END) > np.count_nonzero(opens):
        bilou = any(tag[:2] in ("L-", "U-") for tag in tags.dictionary.to_pylist())
        scheme, wrong = "BILOU" if bilou else "BIOES", wrong | (closes & (role < END))
    elif wrong.any() and 10 * np.count_nonzero((role == BEGIN) & ~follows) <= wrong.sum():
        scheme = "bare type names" if bare else "IOB1" if BEGIN in role else "I-only"
        wrong[:] = False
    else:
        scheme = "IOB2"
    label = strings(names.tolist()).take(to_arrow(kind[opens]))
    return Entities(at[opens], at[closes] + 1, label, scheme, at[wrong], np.flatnonzero(roles == STRAY))
