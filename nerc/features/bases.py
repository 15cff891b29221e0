"""The taggers whose output a learner reads and may overrule."""

from dataclasses import dataclass

from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.rules import Rules
from nerc.settings import Settings
from nerc.storage import storable


@storable
@dataclass(frozen=True)
class Bases:
    """The base taggers of one model."""

    rules: Rules | None

    @classmethod
    def build(cls, settings: Settings, lang: str) -> "Bases":
        for spec in settings.base:
            if spec not in ("rules", "none"):
                raise UserError(f"Unknown base {spec!r}. Use rules or none.")
        return cls(Rules.build(lang, settings.gazetteer) if "rules" in settings.base else None)

    def annotate(self, corpus: Corpus) -> Corpus:
        """Add a ``base_NAME`` column of BIOES tags per tagger, and the rules' ``gazetteer`` column."""
        return corpus if self.rules is None else corpus.with_columns(self.rules.columns(corpus))
