"""A first corpus for a user who has no labels: their text, as the rules and gazetteers tag it."""

import pyarrow as pa

from nerc.corpus import Corpus, Tokenizer, span_table
from nerc.errors import UserError
from nerc.features.unlabelled import TAUGHT_TOKENS, read_unlabelled
from nerc.rules import Rules
from nerc.rules.language import recognise_language
from nerc.settings import Settings


def rule_labelled(settings: Settings) -> Corpus:
    """The settings' unlabelled text, with the spans that the rules find in it."""
    assert settings.unlabelled is not None
    text = read_unlabelled(settings.unlabelled, Tokenizer(), TAUGHT_TOKENS)
    spans = Rules.build(settings.lang or recognise_language(text), settings.gazetteer).find(text)
    if not len(spans):
        raise UserError(f"The rules find no entities in {settings.unlabelled}. Add lists with --gazetteer.")
    return text.with_spans(_commonest_types(text, spans))


def _commonest_types(text: Corpus, spans: pa.Table) -> pa.Table:
    """Each name with the type that it gets most often, so its clear mentions settle its doubtful ones."""
    found = spans.append_column("name", text.span_texts(spans)).to_pandas()
    counts = found.groupby(["name", "label"]).size().sort_values(kind="stable").reset_index(level="label")
    commonest = counts.label[~counts.index.duplicated(keep="last")]
    return span_table(found.doc, found.start, found.end, found["name"].map(commonest).tolist())
