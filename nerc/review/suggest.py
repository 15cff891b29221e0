"""Picking the unlabelled sentences most worth labelling, with a tagger's entities as a first draft."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, ranges, strings, to_arrow, to_numpy
from nerc.corpus import Corpus, Tokenizer
from nerc.errors import UserError
from nerc.evaluation.overlap import sentence_hashes
from nerc.hashing import hash_strings
from nerc.models.model import Model
from nerc.review.selection import BUCKETS, FOR_RULES, Strategy, best_first, worth_alone
from nerc.review.sentences import by_sentence, sentence_extents
from nerc.rules import Rules

SHORTLIST = 30_000  # sentences, or ten times those asked for
# The doubt on a word outside all spans and inside one. The rules may not know the user's types at all.
_PLAIN_DOUBT, _RULES_PLAIN_DOUBT, _RULES_SPAN_DOUBT = 0.01, 0.1, 0.5


def suggest(
    tagger: Model | Rules,
    text: Corpus | Iterable[Corpus],
    count: int = 100,
    *,
    skip: Sequence[Corpus] = (),
    types: Mapping[str, str] | None = None,
    strategy: Strategy | None = None,
) -> Corpus:
    """The sentences to label next, the most useful first, each a document with the tagger's spans.

    Parameters
    ----------
    text : Corpus, or its parts
        Only one part and a shortlist are held at a time. Any spans in it are ignored.
    skip : sequence of Corpus
        Text that is labelled already. A model's own training sentences are always left out, as are repeats.
    types : mapping, optional
        The tagger's types to keep, each with the name to give it.
    """
    if count < 1:
        raise UserError(f"The number of sentences must be 1 or more, not {count}.")
    if unknown := sorted(set(types or ()) - set(tagger.labels)):
        raise UserError(f"The tagger has no type {unknown[0]!r}. Its types are: {', '.join(tagger.labels)}.")
    strategy = strategy or (FOR_RULES if isinstance(tagger, Rules) else Strategy())
    limit = max(SHORTLIST, 10 * count)
    done = np.concatenate([np.zeros(0, np.uint64), *map(_fingerprints, skip)])
    totals, held = np.zeros(BUCKETS), list[Corpus]()
    for part in [text] if isinstance(text, Corpus) else text:
        sentences = _judged(tagger, part, types, strategy)
        sentences = sentences.take(np.flatnonzero(~np.isin(sentences.fingerprints, done)))
        np.add.at(totals, *_columns(sentences)[1:])
        held.append(sentences)
        if sum(map(len, held)) > 2 * limit:
            pool = _distinct(held)
            worth = worth_alone(*_columns(pool), totals, strategy)
            held = [pool.take(np.sort(np.argsort(-worth, kind="stable")[:limit]))]
    if not any(map(len, held)):
        raise UserError(
            "There is nothing to suggest: the input has no sentence that is not labelled already."
        )
    pool = _distinct(held)
    order = best_first(*_columns(pool), totals, strategy)
    chosen = pool.take(np.fromiter(order, np.int64, min(count, len(pool))))
    return replace(chosen, given_tokens=chosen.tokens.drop_columns(["bucket", "doubt"]))


def _judged(
    tagger: Model | Rules, part: Corpus, types: Mapping[str, str] | None, strategy: Strategy
) -> Corpus:
    """The sentences that the tagger has not learned, with its spans and each token's bucket and doubt."""
    part = part.tokenized(tagger.frontend.tokenizer if isinstance(tagger, Model) else Tokenizer())
    if isinstance(tagger, Rules):
        spans = _retyped(tagger.find(part), types)
        doubt = _on_spans(part, spans, np.full(len(spans), _RULES_SPAN_DOUBT), _RULES_PLAIN_DOUBT)
    else:
        features = tagger.frontend(part)
        spans = tagger.predictor.predict(features)
        spans = _retyped(tagger.calibration(spans) if tagger.calibration else spans, types)
        if hasattr(tagger.predictor, "token_probabilities"):
            likeliest = tagger.predictor.token_probabilities(features).max(axis=1)
            doubt = np.maximum(1 - likeliest.astype(float), 0) ** strategy.sharpness
        else:
            doubt = _on_spans(part, spans, (1 - to_numpy(spans["score"])) ** strategy.sharpness, _PLAIN_DOUBT)
    buckets = (hash_strings(part.vocabulary) >> np.uint64(20)).astype(np.int64) % BUCKETS
    judged = part.with_spans(spans).with_columns(
        {"bucket": to_arrow(buckets[part.word_ids]), "doubt": to_arrow(doubt)}
    )
    sentences = by_sentence(judged)
    documents = pa.table({"id": _sentence_ids(part), "text": sentences.documents["text"]})
    sentences = replace(sentences, documents=documents)
    return (
        sentences.take(np.flatnonzero(~_learned(tagger, sentences)))
        if isinstance(tagger, Model)
        else sentences
    )


def _on_spans(corpus: Corpus, spans: pa.Table, doubts: Array, plain: float) -> Array:
    """Each token's doubt, for a tagger that speaks only of the spans that it finds."""
    first, stop = corpus.token_ranges(spans)
    doubt = np.full(len(corpus.tokens), plain)
    doubt[ranges(first, stop)] += np.repeat(doubts, stop - first)
    return doubt


def _retyped(spans: pa.Table, types: Mapping[str, str] | None) -> pa.Table:
    if types is None:
        return spans
    rows = pc.index_in(spans["label"], strings(list(types)).cast(pa.string()))
    labels = strings(list(types.values())).cast(pa.string()).take(rows)
    return spans.set_column(spans.column_names.index("label"), "label", labels).filter(pc.is_valid(rows))


def _sentence_ids(corpus: Corpus) -> pa.Array:
    """``ID@OFFSET``: the document, and where in its text the sentence starts."""
    extents = sentence_extents(corpus)
    ids = corpus.documents["id"].take(extents["doc"]).cast(pa.string())
    return pc.binary_join_element_wise(ids, extents["start"].cast(pa.string()), "@").cast(pa.large_string())


def _learned(model: Model, sentences: Corpus) -> Array:
    """Whether the model trained on each sentence: as it stands, or as it reads when it comes back alone."""
    alone = Corpus(sentences.documents).tokenized(model.frontend.tokenizer)
    owners = to_numpy(alone.tokens["doc"])[alone.sentence_edges[:-1]]
    new = np.bincount(owners, ~np.isin(sentence_hashes(alone), model.seen), len(sentences))
    return np.isin(sentence_hashes(sentences), model.seen) | (new == 0)


def _fingerprints(corpus: Corpus) -> Array:
    return np.append(corpus.fingerprints, by_sentence(corpus).fingerprints)


def _distinct(parts: list[Corpus]) -> Corpus:
    """The first of each set of sentences that differ only in their numbers, case and spacing."""
    pool = Corpus.concat(parts)
    gist = pc.replace_substring_regex(pc.utf8_lower(pool.documents["text"]), r"[\s\d]+", "")
    pool = pool.take(np.sort(np.unique(hash_strings(gist), return_index=True)[1]))
    # A part keeps the vocabulary of the whole, which would come to hold every word of the input.
    return pool.with_columns({"word": pool.vocabulary.take(to_arrow(pool.word_ids)).dictionary_encode()})


def _columns(sentences: Corpus) -> tuple[Array, Array, Array]:
    return sentences.document_edges, to_numpy(sentences.tokens["bucket"]), to_numpy(sentences.tokens["doubt"])
