"""Grouping the short forms of names with their full names."""

from collections.abc import Iterator, Sequence

# Longer than any name; it bounds the work on a mention that a tagger got badly wrong.
MAX_WORDS = 12


def full_names(texts: Sequence[str], kinds: Sequence[str]) -> list[str]:
    """For each mention in one document, the full name that it stands for, or else its own text.

    A short form belongs to the nearest full name before it, or failing that to the first after it.

    >>> full_names(["World Trade Organization", "Ana Ruiz", "WTO", "Ruiz"], ["organisation", "person"] * 2)
    ['World Trade Organization', 'Ana Ruiz', 'World Trade Organization', 'Ana Ruiz']
    """
    names = [" ".join(text.split()) for text in texts]
    forms = [
        list(_short_forms(name.split(), kind)) if " " in name else [] for name, kind in zip(names, kinds)
    ]
    owners = {form: i for i in reversed(range(len(names))) for form in forms[i]}
    owner = list(range(len(names)))
    for i, (name, kind) in enumerate(zip(names, kinds)):
        full = owners.get(name.replace(".", ""), i)
        # Madrid the city is not short for Real Madrid; other differences of type are the tagger's slips.
        if kind != "location" or kinds[full] == kind:
            owner[i] = full
        owners.update(dict.fromkeys(forms[i], i))
    for i in range(len(names)):
        while owner[owner[i]] != owner[i]:  # each step leads to a name of more words
            owner[i] = owner[owner[i]]
    return [names[full] for full in owner]


def _short_forms(words: list[str], kind: str) -> Iterator[str]:
    if len(words) > MAX_WORDS or kind not in ("person", "organisation", "location", "other"):
        return
    words = [word.replace(".", "") for word in words]
    initials = "".join(word[0] for word in words if word[:1].isupper())
    if kind != "person" and len(initials) > 1:
        yield initials
    if kind == "person":
        parts = [words[start:stop] for stop in range(len(words) + 1) for start in range(stop)]
        parts.append([words[0], words[-1]])
    elif kind == "organisation":
        parts = [words[:stop] for stop in range(1, len(words))]
        # The Denver Broncos are the Broncos, but the Bank of Spain is not Spain.
        parts += [words[1:]] if len(initials) == len(words) else []
    else:
        return
    yield from (" ".join(part) for part in parts if len(part) < len(words) and part[-1][:1].isupper())
