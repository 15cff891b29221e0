"""The corpus that ``nerc train`` uses when it is given none.

For each of English and Spanish: 40 short documents of six sentences, with PER, ORG, LOC and MISC. The text
is model-written fiction and the spans are model-labelled, so scores on it show that the product runs and
are no results.
"""

from pathlib import Path

from nerc.errors import UserError

LANGUAGES = ("en", "es")


def sample_path(lang: str | None = None) -> Path:
    """The sample's JSONL file in a language; English by default."""
    if lang not in (None, *LANGUAGES):
        raise UserError(
            f"There is a sample corpus in {' and '.join(LANGUAGES)}, not in {lang}. Name a corpus."
        )
    return Path(__file__).parent / "data" / f"sample-{lang or 'en'}.jsonl"
