"""The rule tagger's data files. docs/rules.md describes their syntax."""

import gzip
import re
from pathlib import Path

DATA = Path(__file__).parent / "data"
_ABBREVIATIONS = Path(__file__).parents[1] / "corpus" / "data" / "abbreviations.txt"


def languages() -> list[str]:
    """The languages that have lists of their own."""
    return sorted(path.stem for path in (DATA / "lists").glob("??.txt"))


def sections(path: Path) -> list[tuple[str, str]]:
    """The name and text of each ``[section]`` of a file, without comments; none if there is no such file."""
    if not path.exists():
        return []
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    text = re.sub(r"\n# .*", "", "\n" + content.decode().replace("\r\n", "\n"))
    parts = re.split(r"\n\[([\w ]+)\]", text)
    return list(zip(parts[1::2], parts[2::2]))


def entries(section: str) -> list[str]:
    """The entries of a list, which line breaks or commas separate. ``1..31`` is a range of numbers."""
    if ".." in section:
        section = re.sub(
            r"(\d+)\.\.(\d+)", lambda m: "\n".join(map(str, range(int(m[1]), int(m[2]) + 1))), section
        )
    return list(filter(None, section.replace(", ", "\n").split("\n")))


def function_words(lang: str) -> list[str]:
    """A language's articles, pronouns, prepositions and the like; none if it has no lists."""
    return entries(dict(sections(DATA / "lists" / f"{lang}.txt")).get("function", ""))


def builtin_lists(lang: str) -> dict[str, list[str]]:
    """The entries of each list, for one language."""
    lists = {"abbreviation": _ABBREVIATIONS.read_text("utf-8").split()}
    for file in ("common.txt", f"{lang}.txt", "world.txt.gz"):
        for heading, text in sections(DATA / "lists" / file):
            name, *only_for = heading.split()
            if not only_for or lang in only_for:
                lists.setdefault(name, []).extend(entries(text))
    return lists
