"""Running the grammar over tokens: the longest phrase at each place, then the type of each name."""

import numpy as np

from nerc.arrays import Array
from nerc.corpus import Corpus
from nerc.kernels import kernel
from nerc.rules.grammar import FACTS, N_NAME_TYPES, NAME, NONE, PERSON, SLOTS, Grammar
from nerc.rules.lexicon import CAP, DOT, GLUE, INITIAL, LOWER_CASE, NUMBER, Lookup

# No phrase is longer, which keeps the time linear even in a page of capitalised words.
MAX_PHRASE = 24
# How many tokens back a name still lends its type to a short form, where documents have no marks.
MEMORY = 1000
BEFORE2, BEFORE, FIRST, LAST, ANY, WHOLE, AFTER, AFTER2, IS = range(len(SLOTS))
OPENING, SINGLE, LONG = (1 << FACTS.index(fact) for fact in ("opening", "single", "long"))
N_SLOTS = len(SLOTS)


def parse(corpus: Corpus, lookup: Lookup, grammar: Grammar) -> Array:
    """A row per entity: its first token, the token after its last, and its type."""
    edges = corpus.sentence_edges
    phrases = _find_phrases(
        lookup.masks, edges, lookup.listed, grammar.states, grammar.successors, grammar.outcomes
    )
    _type_names(
        phrases,
        corpus.word_ids,
        len(corpus.vocabulary),
        edges,
        corpus.passage_edges,
        MEMORY if corpus.continues.any() else len(lookup.masks),
        lookup.masks,
        lookup.phrases,
        lookup.lengths,
        grammar.conditions,
        grammar.weights,
    )
    return phrases[phrases[:, 2] != NONE]


@kernel(inline="always")
def _passes(mask: int, one_of: int, all_of: int, none_of: int) -> bool:
    return ((mask & one_of != 0) | (one_of == 0)) & (mask & (all_of | none_of) == all_of)


@kernel()
def _find_phrases(
    masks: Array, edges: Array, listed: Array, states: Array, successors: Array, outcomes: Array
) -> Array:
    phrases, n = np.empty((len(masks), 3), np.int32), 0
    active, entered = np.empty((2, len(states)), np.uint32), np.zeros(len(states), np.int64)
    openers, step, entry = 0, 0, 0
    for k in range(states[0, 4], states[0, 5]):
        openers |= states[successors[k], 0]
    for sentence in range(len(edges) - 1):
        i, stop = edges[sentence], edges[sentence + 1]
        while i < stop:
            while entry < len(listed) and listed[entry, 0] < i:
                entry += 1
            is_listed = entry < len(listed) and listed[entry, 0] == i
            if not (masks[i] & openers or is_listed):
                i += 1
                continue
            # The user's entry may be part of a longer name only if it is a person, organisation or place.
            limit = min(stop, i + MAX_PHRASE)
            for k in range(entry, len(listed)):
                if listed[k, 0] >= limit or listed[k, 2] >= N_NAME_TYPES:
                    limit = min(limit, listed[k, 0])
                    break

            active[0, 0] = 0
            side, n_active, end, pattern = 0, 1, i, -1
            for j in range(i, limit):
                mask = masks[j]
                if mask & GLUE:
                    end += end == j and j > i and mask & DOT != 0
                    continue
                step, n_next = step + 1, 0
                for a in range(n_active):
                    state = active[side, a]
                    for k in range(np.uint64(states[state, 4]), np.uint64(states[state, 5])):
                        to = successors[k]
                        if _passes(mask, states[to, 0], states[to, 1], states[to, 2]) and entered[to] != step:
                            entered[to], active[1 - side, n_next] = step, to
                            n_next += 1
                            if states[to, 3] >= 0 and (end <= j or states[to, 3] < pattern):
                                end, pattern = j + 1, states[to, 3]
                side, n_active = 1 - side, n_next
                if not n_active:
                    break

            label = outcomes[pattern]
            if is_listed and (listed[entry, 1] >= end or label > 0):
                end, label = np.int64(listed[entry, 1]), np.int64(listed[entry, 2])
            if end > i:
                phrases[n, 0], phrases[n, 1], phrases[n, 2] = i, end, label
                n += 1
            i = max(end, i + 1)
    return phrases[:n]


@kernel()
def _type_names(
    phrases: Array,
    words: Array,
    n_words: int,
    edges: Array,
    passages: Array,
    memory: int,
    masks: Array,
    entry_masks: Array,
    entry_lengths: Array,
    conditions: Array,
    weights: Array,
) -> None:
    """Replace each NAME by the type with the most evidence; of equals, the first."""
    seen_at, seen_as = np.full(n_words, -1, np.int32), np.zeros(n_words, np.int8)
    slots, votes = np.zeros(N_SLOTS, np.int64), np.zeros(N_NAME_TYPES)
    sentence, passage = 0, 0
    for p in range(len(phrases)):
        first, stop, label = phrases[p, 0], phrases[p, 1], phrases[p, 2]
        if label >= N_NAME_TYPES or label == NONE:
            continue
        while edges[sentence + 1] <= first:
            sentence += 1
        while passages[passage + 1] <= first:
            passage += 1
        last = stop - 1 - (masks[stop - 1] & GLUE != 0)
        horizon = max(passages[passage], first - memory)

        if label == NAME:
            for k in range(N_SLOTS):
                slots[k] = 0
            slot, opening = BEFORE, True
            for i in range(first - 1, max(edges[sentence], first - 5) - 1, -1):
                opening = opening and not masks[i] & (CAP | LOWER_CASE | NUMBER)
                if slot >= BEFORE2 and not masks[i] & GLUE:
                    slots[slot], slot = masks[i], slot - 1
            for i in range(stop, min(edges[sentence + 1], stop + 2)):
                slots[AFTER + i - stop] = masks[i]
            n_capitalised = 0
            for i in range(first, stop):
                slots[ANY] |= masks[i]
                n_capitalised += masks[i] & CAP != 0
            slots[FIRST], slots[LAST] = masks[first], masks[last]
            slots[WHOLE] = entry_masks[first] if first + entry_lengths[first] > last else 0
            slots[IS] = OPENING * opening | SINGLE * (n_capitalised == 1) | LONG * (n_capitalised > 3)
            head, tail = words[first], words[last]
            if min(seen_at[head], seen_at[tail]) >= horizon and seen_as[head] == seen_as[tail]:
                slots[IS] |= 1 << seen_as[head]

            for k in range(N_NAME_TYPES):
                votes[k] = 0.0
            c = 0
            while c < len(conditions):
                row = np.uint64(c)
                mask = slots[np.uint64(conditions[row, 3])]
                if not _passes(mask, conditions[row, 0], conditions[row, 1], conditions[row, 2]):
                    c = conditions[row, 4]
                    continue
                c += 1
                for k in range(N_NAME_TYPES):
                    votes[k] += weights[row, k]
            label = NONE
            for k in range(1, N_NAME_TYPES):
                if votes[k] > votes[label]:
                    label = k
            phrases[p, 2] = label

        # A person is called by any word of the name, anything else by its first. A short form keeps the
        # memory of its full name alive, but a word on its own starts none.
        if label != NONE:
            for i in range(first, last + 1 if label == PERSON else first + 1):
                known = seen_at[words[i]] >= horizon and seen_as[words[i]] == label
                if masks[i] & (CAP | INITIAL) == CAP and (last > first or known):
                    seen_at[words[i]], seen_as[words[i]] = i, label
