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


# What each sign adds to the logarithm of a score. Set on the even articles of XQuAD.
PASSAGE, SENTENCE, NEARNESS, FOCUS, REPEATS = 3.0, 1.5, 2.0, 1.0, -1.5
# "He died in Cairo": a name from earlier in the passage counts as partly present, this many terms away.
CARRIED, CARRIED_DISTANCE = 0.7, 3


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


def answer(index: Index, question: Question, top: int = 5) -> Reply:
    """Like ``ask``, for a question that has been taken apart."""
    if not question.fit:
        return Reply([], "The question does not ask for an entity. Try who, where, when, how many or which.")
    rarity = {term: index.rarity(term) for term in index.terms(question.topic)}
    total = sum(rarity.values())
    shares = {term: value / total for term, value in rarity.items()}
    passages = index.passages(shares, question.fit, N_PASSAGES) if shares else []

    # The type of the answer already stands for the focus, so a passage need not hold that word.
    needed = {term: share for term, share in shares.items() if term not in index.terms(question.focus)}

    best: dict[str, Answer] = {}
    for bm25, sentences in passages:
        present = set(index.terms(" ".join(sentence.text for sentence in sentences)))
        if sum(needed[term] for term in needed if term in present) < MIN_COVERAGE * sum(needed.values()):
            continue
        for sentence, mention, merit in _candidates(index, question, shares, sentences):
            text = _wording(index, question, mention)
            score = math.exp(merit + PASSAGE * (bm25 / passages[0][0] - 1))
            if text.lower() not in best or score > best[text.lower()].score:
                best[text.lower()] = Answer(text, mention.label, score, sentence.id, sentence.text)
    answers = sorted(best.values(), key=lambda found: -found.score)[:top]
    return Reply(
        answers, "" if answers else "No passage about this mentions an entity of the type asked for."
    )


def _with_own_types(question: Question, index: Index) -> Question:
    """Let "Which drug...?" ask for the model's own type DRUG."""
    focus = set(index.terms(question.focus)) if question.asks != "number" else set()
    named = [label for label in index.manifest.labels if focus & set(index.terms(label))]
    return question._replace(fit=question.fit | dict.fromkeys(named, 1.0))


def _candidates(
    index: Index, question: Question, shares: dict[str, float], sentences: list[Sentence]
) -> Iterator[tuple[Sentence, Mention, float]]:
    """The mentions in a passage that could answer, each with the logarithm of its score there."""
    focus = set(index.terms(question.focus))
    subjects: set[str] = set()
    for sentence in sentences:
        presence = dict.fromkeys(subjects, CARRIED) | dict.fromkeys(index.terms(sentence.text), 1.0)
        coverage = sum(share * presence.get(term, 0) for term, share in shares.items())
        carried = dict.fromkeys(subjects, CARRIED_DISTANCE)
        for mention in sentence.mentions:
            inside = index.terms(sentence.text[mention.start : mention.end])
            subjects.update(inside if mention.kind in ("person", "organisation") else ())
            fit = question.fit.get(mention.label) or question.fit.get(mention.kind)
            own = [term for term in inside if term not in focus]
            repeated = sum(term in shares for term in own) / len(own) if own else float(bool(inside))
            if not fit or repeated == 1:  # the wrong type, or the question names it already
                continue
            before = index.terms(sentence.text[: mention.start])[::-1]
            after = index.terms(sentence.text[mention.end :])
            distances = carried.copy()
            for distance, term in (*enumerate(before), *enumerate(after)):
                distances[term] = min(distance, distances.get(term, distance))
            nearness = sum(shares[term] / (1 + distances[term] / 3) for term in shares if term in distances)
            focused = not focus or bool(focus & {*before[:1], *inside, *after[:2]})
            merit = SENTENCE * (coverage - 1) + NEARNESS * (nearness - 1) + FOCUS * (focused - 1)
            yield sentence, mention, merit + math.log(fit) + REPEATS * repeated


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
