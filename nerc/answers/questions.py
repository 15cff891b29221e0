"""What kind of answer the wording of an English or Spanish question asks for."""

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple


class Question(NamedTuple):
    """A question taken apart.

    Attributes
    ----------
    asks : str or None
        A key of ``[fit]`` in data/questions.toml, such as ``who`` or ``year``; None if it asks for no entity.
    fit : dict
        How well each kind of entity answers it, from 0 to 1.
    focus : str
        The word that names the answer or what it counts, as in "Which river" and "How many goals".
    topic : str
        The question without its question words.
    """

    asks: str | None
    fit: dict[str, float]
    focus: str
    topic: str


@cache
def _wording() -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / "questions.toml").read_text("utf-8"))


def analyse(text: str) -> Question:
    """The leftmost question word decides; one written with its Spanish accent goes before any without.

    >>> analyse("Which Spanish city hosted the games?").asks
    'place'
    """
    text, wording = unicodedata.normalize("NFC", text).lower(), _wording()
    plain = "".join(unicodedata.normalize("NFD", letter)[0] for letter in text)
    matches = [
        (match, asks)
        for asks, pattern in wording["openers"].items()
        for match in re.compile(rf"\b(?:{pattern})\b").finditer(plain, text.find("¿") + 1)
    ]
    if not matches:
        return Question(None, {}, "", text)

    def rank(found: tuple[re.Match[str], str]) -> tuple[bool, bool, int, int]:
        start, end = found[0].span()
        # "When it sank, who was the captain?" asks who.
        aside = found[1] == "when" and any(
            plain[: other.start()].rstrip().endswith(",") for other, _ in matches
        )
        return text[start:end] == plain[start:end], aside, start, -end

    match, opener = min(matches, key=rank)
    asks: str | None = opener
    following = re.findall(r"\w+", plain[match.end() :])
    focus = " ".join(following[:1]) if opener == "number" else ""
    if opener == "which":
        asks, focus = _by_noun(following, wording)
    topic = f"{text[: match.start()]} {text[match.end() :]}"
    return (
        Question(asks, wording["fit"].get(asks, {}), focus, topic)
        if asks in wording["fit"]
        else Question(None, {}, focus, topic)
    )


def _by_noun(words: list[str], wording: dict[str, Any]) -> tuple[str | None, str]:
    """What "which" asks for, from the first noun of the lists among the next few words, and that noun."""
    fillers, stoppers = wording["fillers"].split(), wording["stoppers"].split()
    while words and words[0] in fillers:
        words = words[1:]
    for word in words[:3]:
        if word in stoppers:
            break
        for asks, nouns in wording["nouns"].items():
            if {word, word.removesuffix("s"), word.removesuffix("es"), word[:-3] + "y"} & set(nouns.split()):
                return asks, word
    return None, " ".join(words[:1])
