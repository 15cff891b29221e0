"""An earlier model as the base of a new one."""

import logging
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from nerc.arrays import Array, to_arrow, to_numpy
from nerc.corpus import Corpus, span_table
from nerc.evaluation.folds import assign_folds, units
from nerc.evaluation.overlap import sentence_hashes
from nerc.models.model import Model
from nerc.storage import storable

logger = logging.getLogger(__name__)

_FOLDS = 5
# With fewer of its entities than this in familiar sentences, the model's opinion of those is just left out.
_FEW = 0.02


@storable
@dataclass(frozen=True)
class ModelBase:
    """A trained model, kept whole inside the new one."""

    model: Model

    @property
    def spec(self) -> str:
        return f"the model {self.model.name}"

    def require(self) -> None:
        self.model.frontend.bases.require()

    def digest(self, corpus: Corpus) -> str:
        """Of what it reads from outside; the caller knows its folder."""
        return "".join(base.digest(corpus) for base in self.model.frontend.bases.others)

    def takes(self, spec: str) -> bool:
        return self.model.frontend.bases.takes(spec)

    def supplied(self, specs: list[str]) -> "ModelBase":
        frontend = replace(self.model.frontend, bases=self.model.frontend.bases.supplied(specs))
        return ModelBase(replace(self.model, frontend=frontend))

    def find(self, corpus: Corpus) -> pa.Table:
        return self.model.find(corpus)

    def find_unbiased(self, corpus: Corpus) -> pa.Table:
        """``find``, but out of fold for the sentences that the model learned from.

        It is nearly always right on those, so a learner would copy it blindly and get a score that new
        text will not repeat. The same learner is trained again in folds. It learns from the model's own
        output, which stands for the labels that it had; the corpus may name its types otherwise.
        """
        from nerc.models.training import fit_models

        model = self.model
        features = model.frontend.extract(model.frontend.run_bases(corpus, training=True))
        own = _plain(model.predictor.predict(features))
        familiar = np.isin(sentence_hashes(corpus), model.seen)
        biased = _lie_in(corpus, own, familiar)
        if model.name in ("rules", "base") or not biased.any():  # those learn only the names of types
            return own
        parts = [own.filter(to_arrow(~biased))]
        folds = min(_FOLDS, len(np.unique(units(corpus)[to_numpy(own["doc"])])))
        if biased.mean() >= _FEW and folds > 1:
            logger.info(
                "The base model has learned from this text, so it is trained again in %d folds", folds
            )
            features = replace(features, corpus=features.corpus.with_spans(own))
            fold = assign_folds(features.corpus, folds, model.settings.seed)
            for held_out in range(folds):
                docs = np.flatnonzero(fold == held_out)
                [(_, predictor)] = fit_models(
                    [model.name], features.take(np.flatnonzero(fold != held_out)), model.settings
                )
                spans = _plain(predictor.predict(features.take(docs)), docs)
                parts.append(spans.filter(to_arrow(_lie_in(corpus, spans, familiar))))
        return pa.concat_tables(parts)


def _plain(spans: pa.Table, docs: Array | None = None) -> pa.Table:
    doc, start, end = (to_numpy(spans[name]) for name in ("doc", "start", "end"))
    return span_table(doc if docs is None else docs[doc], start, end, spans["label"])


def _lie_in(corpus: Corpus, spans: pa.Table, sentences: Array) -> Array:
    return sentences[np.searchsorted(corpus.sentence_edges, corpus.token_ranges(spans)[0], "right") - 1]
