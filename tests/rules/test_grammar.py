import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nerc.rules.grammar import _Automaton
from nerc.rules.parser import _find_phrases

LETTERS = ["a", "b", "c"]
patterns = st.recursive(
    st.sampled_from(LETTERS),
    lambda inner: st.one_of(
        st.builds("{} {}".format, inner, inner),
        st.builds("({} / {})".format, inner, inner),
        st.builds("({}){}".format, inner, st.sampled_from("?*+")),
    ),
    max_leaves=6,
)


@given(st.lists(patterns, min_size=1, max_size=3), st.text("abc", max_size=10))
def test_the_automaton_finds_the_longest_match_of_the_first_pattern_as_re_does(patterns, text):
    automaton = _Automaton(LETTERS, {})
    for number, pattern in enumerate(patterns):
        automaton.add(pattern, number)
    masks = np.array([1 << LETTERS.index(letter) for letter in text], np.int64)
    edges, listed = np.array([0, len(text)]), np.empty((0, 3), np.int32)
    phrases = _find_phrases(masks, edges, listed, *automaton.arrays(), np.arange(len(patterns)))

    regexes = [re.compile(pattern.replace(" ", "").replace("/", "|")) for pattern in patterns]
    expected, start = [], 0
    while start < len(text):
        matches = [
            [start, end, number]
            for end in range(len(text), start, -1)
            for number, regex in enumerate(regexes)
            if regex.fullmatch(text, start, end)
        ]
        expected += matches[:1]
        start = matches[0][1] if matches else start + 1
    assert phrases.tolist() == expected
