"""Answering a question with the mentions of the expected type whose context is most like it."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from nerc.answers.questions import Question, analyse
from nerc.answers.search import Index, Mention, Sentence

N_PASSAGES = 10
# A passage that holds less of the question's weight than this is about something else.
MIN_COVERAGE = 0.3


class Weights(NamedTuple):
    """What each sign adds to the logarithm of a score. Set on the even articles of XQuAD."""

    passage: float = 3.0
    sentence: float = 3.0
    nearness: float = 2.0
    focus: float = 0.7
    fit: float = 1.0
    confidence: float = 0.3
    repeats: float = 1.5


@dataclass(frozen=True)
class Answer:
    """``score`` runs from 0 to 1 and ranks the answers; it is no probability. ``context`` is the sentence."""

    text: str
    label: str
    score: float
    id: str
    context: str


class Reply(NamedTuple):
    """The best answers first, or none and the reason."""

    answers: list[Answer]
    reason: str = ""


def ask(index: Index, text: str, top: int = 5) -> Reply:
    """Answer a who, where, when, how-many or which-organisation question, in English or Spanish."""
    return answer(index, _with_own_types(analyse(text), index), top)


def answer(index: Index, question: Question, top: int = 5, weights: Weights = Weights()) -> Reply:  # noqa: B008
    """Like ``ask``, for a question that has been taken apart."""
    if not question.fit:
        return Reply([], "The question does not ask for an entity. Try who, where, when, how many or which.")
    rarity = {term: index.rarity(term) for term in index.terms(question.topic)}
    total = sum(rarity.values())
    shares = {term: value / total for term, value in rarity.items()}
    passages = index.passages(shares, question.fit, N_PASSAGES) if shares else []

    best: dict[str, Answer] = {}
    for bm25, sentences in passages:
        terms = [set(index.terms(sentence.text)) for sentence in sentences]
        if sum(shares.get(term, 0) for term in set().union(*terms)) < MIN_COVERAGE:
            continue
        for sentence, own in zip(sentences, terms):
            coverage = sum(share for term, share in shares.items() if term in own)
            context = weights.passage * (bm25 / passages[0][0] - 1) + weights.sentence * (coverage - 1)
            for mention, merit in _candidates(index, question, shares, sentence, weights):
                text = _wording(index, question, mention)
                found = Answer(text, mention.label, math.exp(context + merit), sentence.id, sentence.text)
                if text.lower() not in best or found.score > best[text.lower()].score:
                    best[text.lower()] = found
    answers = sorted(best.values(), key=lambda found: -found.score)[:top]
    return Reply(
        answers, "" if answers else "No passage about this mentions an entity of the type asked for."
    )


def _with_own_types(question: Question, index: Index) -> Question:
    """ "Which drug...?" asks for the model's own type DRUG."""
    focus = set(index.terms(question.focus)) if question.asks != "number" else set()
    named = [label for label in index.manifest.labels if focus & set(index.terms(label))]
    return question._replace(fit=question.fit | dict.fromkeys(named, 1.0))


def _candidates(
    index: Index, question: Question, shares: dict[str, float], sentence: Sentence, weights: Weights
) -> Iterator[tuple[Mention, float]]:
    """The mentions that could answer, each with the part of its log score that its sentence does not share."""
    focus = set(index.terms(question.focus))
    for mention in sentence.mentions:
        fit = question.fit.get(mention.label) or question.fit.get(mention.kind)
        if not fit:
            continue
        inside = index.terms(sentence.text[mention.start : mention.end])
        own = [term for term in inside if term not in focus]
        repeated = sum(term in shares for term in own) / len(own) if own else float(bool(inside))
        if repeated == 1:  # the question names it already
            continue
        before, after = (
            index.terms(sentence.text[: mention.start])[::-1],
            index.terms(sentence.text[mention.end :]),
        )
        distances: dict[str, int] = {}
        for side in (before, after):
            for distance, term in enumerate(side):
                distances[term] = min(distance, distances.get(term, distance))
        nearness = sum(
            share / (1 + distances[term] / 3) for term, share in shares.items() if term in distances
        )
        focused = bool(focus & {*before[:1], *inside, *after[:2]})
        yield (
            mention,
            weights.nearness * (nearness - 1)
            + weights.focus * (focused - 1) * bool(focus)
            + weights.fit * math.log(fit)
            + weights.confidence * ((1 if mention.score is None else mention.score) - 1)
            - weights.repeats * repeated,
        )


def _wording(index: Index, question: Question, mention: Mention) -> str:
    """The full name, or as much of a date or amount as was asked for."""
    if question.asks == "year" and (years := re.findall(r"\b\d{4}\b", mention.entity)) and len(years) == 1:
        return years[0]
    words = mention.entity.split()
    if question.asks == "number":
        # "How many miles?" "12", not "12 miles".
        asked = {*index.terms(question.topic), "year"}
        while len(words) > 1 and set(index.terms(words[-1])) <= asked:
            words.pop()
    return " ".join(words)
