"""The taggers whose output a learner reads and may overrule."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from nerc.bases.checksums import content_digest
from nerc.bases.protocols import Base
from nerc.bases.specs import kind_of, parse
from nerc.corpus import Corpus, tags
from nerc.errors import UserError
from nerc.rules import Rules
from nerc.settings import Settings
from nerc.storage import storable

if TYPE_CHECKING:
    from nerc.linguistics.pos import PosTagger

# A tagger that has already run may come as a column in training and as a file later, or the reverse.
_ALIKE = {"column": "file"}


@storable
@dataclass(frozen=True)
class Bases:
    """The base taggers of one model.

    Attributes
    ----------
    rules : Rules or None
        Their lists serve beside any base. Only ``none`` without a ``--gazetteer`` goes without them.
    on_rules : bool
        Whether the rules are a base themselves.
    others : list of Base
        The outside taggers, in the order of ``--base``.
    columns : list of str
        The token column of each: ``base_spacy``, ``base_file``, ``base_file_2``.
    pos : PosTagger or None
        The part-of-speech tagger that ``--pos-corpus`` asks for. It knows nothing of the corpus, so all
        folds can share its tags.
    """

    rules: Rules | None
    on_rules: bool = True
    others: list[Base] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    pos: "PosTagger | None" = None

    @classmethod
    def build(cls, settings: Settings, lang: str) -> "Bases":
        others, columns, counts = _outside(settings), [], Counter[str]()
        for kind in map(kind_of, _outside_specs(settings.base)):
            counts[kind] += 1
            columns.append(f"base_{kind}" if counts[kind] == 1 else f"base_{kind}_{counts[kind]}")
        pos = None
        if settings.pos_corpus:
            from nerc.linguistics.pos import tagger_for

            pos = tagger_for(settings.pos_corpus, settings.seed)
        listed = set(settings.base) - {"none"} or settings.gazetteer
        rules = Rules.build(lang, settings.gazetteer) if listed else None
        return cls(rules, "rules" in settings.base, others, columns, pos)

    @staticmethod
    def is_model(spec: str) -> bool:
        """Whether a spec names a model: a folder here, or a registered name for the layers above."""
        return kind_of(spec) == "model"

    @staticmethod
    def check(settings: Settings) -> None:
        """Raise ``UserError`` for a base that is misspelt or missing."""
        _outside(settings)

    @staticmethod
    def digest(settings: Settings, corpus: Corpus) -> str:
        """A digest of all that the outside taggers read to tag this corpus; empty if there are none."""
        parts = [base.digest(corpus) for base in _outside(settings)]
        parts += [content_digest([spec]) for spec in settings.base if Bases.is_model(spec)]
        if settings.pos_corpus:
            from nerc.linguistics.pos import source_digest

            parts.append(source_digest(settings.pos_corpus))
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:32] if parts else ""

    def supplied(self, specs: str | Sequence[str]) -> "Bases":
        """The bases with what the caller names now in place of what training recorded.

        A spec takes the place of the base that it repeats, or else of the first free one of its kind.
        """
        named = [
            s for s in _outside_specs([specs] if isinstance(specs, str) else specs) if not self.is_model(s)
        ]
        others: list[Any] = list(self.others)
        free = {n: base.spec for n, base in enumerate(others)}
        for base in sorted(map(parse, named), key=lambda base: base.spec not in free.values()):
            places = [n for n, spec in free.items() if _family(spec) == _family(base.spec)]
            models = [n for n, spec in free.items() if self.is_model(spec) and others[n].takes(base.spec)]
            if places:
                place = min(places, key=lambda n: free[n] != base.spec)
                others[place] = base
                del free[place]
            elif not models:
                reads = ", ".join(["rules"] * self.on_rules + [other.spec for other in self.others])
                raise UserError(f"This model has no use for {base.spec}. Its bases are: {reads or 'none'}.")
            # A base model's function was named beside it in training, so both read it.
            for n in models if not places or kind_of(base.spec) == "python" else ():
                others[n] = others[n].supplied([base.spec])
        return replace(self, others=others)

    def takes(self, spec: str) -> bool:
        """Whether ``supplied`` has a place for the spec."""
        others: list[Any] = self.others
        return any(
            base.takes(spec) if self.is_model(base.spec) else _family(base.spec) == _family(spec)
            for base in others
        )

    def require(self) -> None:
        """Raise ``UserError`` if a base lacks something that it needs for tagging."""
        for base in self.others:
            base.require()

    def annotate(self, corpus: Corpus, training: bool = False) -> Corpus:
        """Add a ``base_NAME`` column of BIOES tags per tagger, and the rules' ``gazetteer`` column.

        ``training`` says that a learner will be trained or scored on the result, which then must not
        give the gold spans away.
        """
        columns = {} if self.rules is None else self.rules.columns(corpus)
        if not self.on_rules:
            columns.pop("base_rules", None)
        for name, base in zip(self.columns, self.others):
            spans = getattr(base, "find_unbiased", base.find)(corpus) if training else base.find(corpus)
            columns[name] = tags.to_column(corpus, spans)
            if training and _family(base.spec) == "file":
                _refuse_gold(corpus, base.spec, columns[name])
        if self.pos is not None:
            columns["tagged_pos"] = self.pos.tag(corpus)
        return corpus.with_columns(columns) if columns else corpus


def _family(spec: str) -> str:
    return _ALIKE.get(kind_of(spec), kind_of(spec))


def _outside_specs(specs: Sequence[str]) -> list[str]:
    return [spec for spec in dict.fromkeys(map(str, specs)) if kind_of(spec) not in ("rules", "none")]


def _outside(settings: Settings) -> list[Base]:
    """The outside taggers, ready to run. A base model's own Python base may be named beside it."""
    if "none" in settings.base and len(set(settings.base)) > 1:
        raise UserError("The base none means no base at all, so it cannot be combined with another.")
    specs = _outside_specs(settings.base)
    bases: list[Any] = [parse(spec) for spec in specs]
    for n, spec in enumerate(specs):
        if Bases.is_model(spec):
            bases[n] = bases[n].supplied([s for s in specs if kind_of(s) == "python" and bases[n].takes(s)])
        bases[n].require()
        if kind_of(spec) == "python":
            bases[n].load()
    return bases


def _refuse_gold(corpus: Corpus, spec: str, column: Any) -> None:
    # A real tagger can get a handful of entities all right.
    if len(corpus.spans) >= 20 and column.equals(tags.to_column(corpus, corpus.spans)):
        raise UserError(
            f"The base {spec} holds the gold entities themselves, so every score would be false. Name the "
            "other tagger's output, and say which column is the gold one with --tag-column."
        )
