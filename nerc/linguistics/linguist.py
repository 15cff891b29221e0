"""The linguistic front end of the papers' models, fitted inside the fold."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import coded, strings, to_numpy, whole
from nerc.errors import UserError
from nerc.features.features import Features
from nerc.linguistics.coarse import CoarseTagger, word_lists
from nerc.linguistics.pos import LearnedTagger, PosTagger, has_pos
from nerc.linguistics.tagsets import REDUCED, recognise_tagset, reduce_tags
from nerc.storage import storable


@storable
@dataclass(frozen=True)
class Linguist:
    """Gives each token a ``tag`` and a ``reduced_tag``, from what raw text will have too.

    Attributes
    ----------
    tagger : PosTagger or None
        None where the front end has put its own tags in ``tagged_pos``.
    tagset : str or None
        None for tags of an unknown kind. The reduced tags then come from the coarse tagger.
    """

    lang: str
    tagger: PosTagger | None
    tagset: str | None

    @classmethod
    def fit(cls, features: Features, lang: str, pos: str, seed: int) -> "Linguist":
        """``pos`` is "coarse", or "best": ``--pos-corpus``, else the corpus's column, else coarse tags."""
        if pos not in ("best", "coarse"):
            raise UserError(f"The option pos must be best or coarse, not {pos!r}.")
        corpus = features.corpus
        if pos == "best" and "tagged_pos" in corpus.tokens.column_names:
            return cls(lang, None, recognise_tagset(whole(corpus.tokens["tagged_pos"])))
        if pos == "best" and has_pos(corpus):
            return cls(
                lang, LearnedTagger.fit(corpus, seed, passes=4), recognise_tagset(whole(corpus.tokens["pos"]))
            )
        return cls(lang, CoarseTagger(lang), CoarseTagger(lang).tagset)

    def annotate(self, features: Features) -> Features:
        corpus = features.corpus
        tags = whole(corpus.tokens["tagged_pos"]) if self.tagger is None else self.tagger.tag(corpus)
        coarse = CoarseTagger(self.lang)
        reduced = (
            reduce_tags(tags, self.tagset) if self.tagset else reduce_tags(coarse.tag(corpus), coarse.tagset)
        )
        # Penn and Universal tags do not tell articles from other determiners.
        articles = strings(word_lists(self.lang)[1])
        article = to_numpy(pc.is_in(features.words["lower"].cast(pa.large_string()), articles))[
            corpus.word_ids
        ]
        order, codes = list(REDUCED), to_numpy(reduced)
        codes = np.where(article & (codes == order.index("D")), order.index("T"), codes)
        return replace(
            features, corpus=corpus.with_columns({"tag": tags, "reduced_tag": coded(codes, order)})
        )
