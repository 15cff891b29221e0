"""Compiling the grammar files: patterns that find phrases, and weighted evidence for a name's type."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nerc.arrays import Array
from nerc.rules.lists import DATA, sections
from nerc.storage import storable

# Type 0 is a phrase that is no entity. The evidence chooses among the first N_NAME_TYPES.
TYPES = ("NONE", "PERSON", "ORGANIZATION", "LOCATION", "DATE", "TIME", "MONEY", "PERCENT", "QUANTITY")
NONE, PERSON, ORGANIZATION, LOCATION, N_NAME_TYPES = range(5)
NAME = -1
# What evidence may look at. The slot "is" holds FACTS; the others hold the lexicon's bits.
SLOTS = ("before2", "before", "first", "last", "any", "whole", "after", "after2", "is")
FACTS = ("opening", "seen_person", "seen_organization", "seen_location", "single", "long")


@storable
@dataclass(frozen=True, eq=False)
class Grammar:
    """Patterns as one position automaton (Glushkov's), and the evidence as a table.

    A test is three masks: a token must have one bit of the first, all of the second and none of the third.

    Attributes
    ----------
    states : ndarray of shape (n_states, 6)
        The test that enters a state, the number of the pattern that may end there (or -1), and the range of
        ``successors`` that may follow. State 0 is the start.
    outcomes : ndarray of shape (n_patterns,)
        The type that each pattern gives, or ``NAME``.
    conditions : ndarray of shape (n_conditions, 5)
        A test, its slot, and the row after the last condition of the same line of evidence.
    weights : ndarray of shape (n_conditions, N_NAME_TYPES)
        At a line's last condition, what the line adds to each type.
    """

    states: Array
    successors: Array
    outcomes: Array
    conditions: Array
    weights: Array

    @classmethod
    def build(cls, lang: str, names: Sequence[str]) -> "Grammar":
        """The common grammar with a language's additions, over bits with these names."""
        lines: dict[str, list[list[str]]] = {"parts": [], "patterns": [], "evidence": []}
        for file in ("common", lang):
            for section, text in sections(DATA / "grammar" / f"{file}.txt"):
                lines[section] += [line.split(" = ") for line in text.split("\n") if line.strip()]
        automaton = _Automaton(names, {name.strip(): body for name, body in lines["parts"]})
        for number, (_, pattern) in enumerate(lines["patterns"]):
            automaton.add(pattern, number)
        labels = [label.strip() for label, _ in lines["patterns"]]
        outcomes = np.array([NAME if label == "NAME" else TYPES.index(label) for label in labels])
        return cls(*automaton.arrays(), outcomes, *_evidence(lines["evidence"], names))


def _test(text: str, names: Sequence[str]) -> tuple[int, int, int]:
    """``a|b&c&!d``: a or b, and c, and not d. A test of exclusions alone has a first mask of 0."""
    one_of = all_of = none_of = 0
    for clause in text.split("&"):
        mask = sum(1 << names.index(name) for name in set(clause.lstrip("!").split("|")))
        if clause.startswith("!"):
            none_of |= mask
        elif not one_of:
            one_of = mask
        elif "|" in clause:
            raise ValueError(f"In {text!r}, only the first clause may list alternatives.")
        else:
            all_of |= mask
    return one_of, all_of, none_of


def _evidence(lines: Sequence[Sequence[str]], names: Sequence[str]) -> tuple[Array, Array]:
    conditions: list[tuple[int, ...]] = []
    weights: list[Array] = []
    for votes, tests in lines:
        stop = len(conditions) + len(tests.split())
        for slot, test in (part.split(":") for part in tests.split()):
            conditions.append((*_test(test, FACTS if slot == "is" else names), SLOTS.index(slot), stop))
            weights.append(np.zeros(N_NAME_TYPES))
        for label, weight in zip(votes.split()[::2], votes.split()[1::2]):
            weights[-1][TYPES.index(label)] = float(weight)
    return np.array(conditions, np.int64), np.array(weights)


class _Fragment(NamedTuple):
    first: frozenset[int]
    last: frozenset[int]
    optional: bool


class _Automaton:
    """A recursive-descent parser that adds a state for each test in a pattern."""

    def __init__(self, names: Sequence[str], parts: dict[str, str]) -> None:
        self.names, self.parts = names, parts
        self.tests = [(0, 0, 0)]
        self.follow: list[set[int]] = [set()]
        self.accepts: dict[int, int] = {}

    def add(self, pattern: str, number: int) -> None:
        whole = self._parse(pattern)
        self.follow[0] |= whole.first
        self.accepts |= dict.fromkeys(whole.last, number)

    def arrays(self) -> tuple[Array, Array]:
        edges = np.cumsum([0, *map(len, self.follow)])
        accepts = [self.accepts.get(state, -1) for state in range(len(self.tests))]
        states = np.column_stack([np.array(self.tests, np.int64), accepts, edges[:-1], edges[1:]])
        return states, np.array([state for group in self.follow for state in sorted(group)], np.uint32)

    def _parse(self, pattern: str) -> _Fragment:
        symbols = re.findall(r"[\w|&!]+|\S", f"{pattern} )")[::-1]
        fragment = self._choice(symbols)
        if symbols:
            raise ValueError(f"Unbalanced brackets in the pattern {pattern!r}.")
        return fragment

    def _choice(self, symbols: list[str]) -> _Fragment:
        """Sequences separated by ``/``, up to a closing bracket."""
        options = [self._sequence(symbols)]
        while symbols.pop() == "/":
            options.append(self._sequence(symbols))
        firsts, lasts, optional = zip(*options)
        return _Fragment(frozenset().union(*firsts), frozenset().union(*lasts), any(optional))

    def _sequence(self, symbols: list[str]) -> _Fragment:
        done = _Fragment(frozenset(), frozenset(), True)
        while symbols[-1] not in ")/":
            item = self._item(symbols)
            self._link(done, item)
            done = _Fragment(
                done.first | item.first if done.optional else done.first,
                done.last | item.last if item.optional else item.last,
                done.optional and item.optional,
            )
        return done

    def _item(self, symbols: list[str]) -> _Fragment:
        symbol = symbols.pop()
        if symbol == "(":
            item = self._choice(symbols)
        elif symbol in self.parts:
            item = self._parse(self.parts[symbol])
        else:
            state = frozenset([len(self.tests)])
            self.tests.append(_test(symbol, self.names))
            self.follow.append(set())
            item = _Fragment(state, state, False)
        repeat = symbols.pop() if symbols[-1] in "?*+" else ""
        if repeat in ("*", "+"):
            self._link(item, item)
        return item._replace(optional=item.optional or repeat in ("?", "*"))

    def _link(self, before: _Fragment, after: _Fragment) -> None:
        for state in before.last:
            self.follow[state] |= after.first
