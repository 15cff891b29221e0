"""Training a linear model on the structured hinge loss, by averaged subgradient steps."""

import numpy as np
import pyarrow as pa

from nerc.arrays import Array
from nerc.features.features import STEPS_PER_UNIT, Features
from nerc.hashing import mix
from nerc.kernels import kernel
from nerc.learners.sequence.lattice import TRANSITIONS, best_path, count_transition, runs
from nerc.learners.sequence.linear import LinearScorer
from nerc.learners.sequence.numbering import Numbering, list_features, number_features
from nerc.learners.sequence.rows import WINDOW, add_row, padded
from nerc.learners.sequence.templates import Part, Templates, describe

STATE_SCALE = 0.25 / STEPS_PER_UNIT  # gives the states about as much say as all the other features
EASE = 0.7  # the share of the margin by which a token must clear it, to rest
PRUNED = 2.0  # a feature whose weights are all within this many steps of 0 is left out of the model
MAX_WEIGHTS = 2**28  # a gigabyte; features first met after that get no weights


class HingeTrainer:
    """Training in progress, for gold tags numbered from 0 to ``width``.

    A feature gets a row of weights when an error first involves it, which most never do. A token that is O
    by a wide margin rests for a few passes, like a shrunk example in an SVM solver.

    Parameters
    ----------
    structured : bool
        Whether the tags are BIOES tags, decoded together, or plain classes.
    """

    def __init__(
        self,
        features: Features,
        gold: Array,
        width: int,
        structured: bool,
        margin: float,
        dropout: float,
        seed: int,
    ) -> None:
        self.features, self.gold, self.structured = features, gold.astype(np.int32), structured
        self.margin, self.dropout, self.random = margin, dropout, np.random.default_rng(seed)
        self.templates = Templates.for_linear(features)
        self.numbering, self.word_keys, self.token_keys = number_features(self.templates, features)
        count = 1 + len(self.word_keys) * WINDOW + len(self.token_keys)
        self.rows = np.zeros(count, np.int32)
        # The rows after row 0 are for the dimensions of an encoder's states.
        self.states = np.zeros((len(gold), 0), np.int8) if features.states is None else features.states
        shape = (min(count, MAX_WEIGHTS // padded(width)) + self.states.shape[1], padded(width))
        self.weights, self.lags = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
        self.steps = np.zeros((2, TRANSITIONS, width), np.float32)  # the scores, and their lags
        self.rest = np.zeros(len(gold), np.int8)
        self.used, self.clock = 1 + self.states.shape[1], 0

    def run(self, sentences: Array, passes: int) -> None:
        """Go over these sentences some more times."""
        edges = self.features.corpus.sentence_edges
        for _ in range(passes):
            order, noise = self.random.permutation(sentences), self.random.integers(2**62, dtype=np.uint64)
            self.used, self.clock = _one_pass(
                (order, edges, self.states, self.gold, self.rest),
                self.numbering,
                (self.rows, self.weights, self.lags, self.steps, self.used, self.clock),
                (self.structured, float(self.margin), float(self.dropout), noise),
            )

    def restart_average(self) -> None:
        self.lags[: self.used], self.steps[1], self.clock = 0, 0, 0

    def scorer(self, sharpness: float) -> LinearScorer:
        """The averaged model, scaled so that the margin is worth ``sharpness`` in log odds."""
        clock, scale = max(self.clock, 1), np.float32(sharpness / self.margin)
        weights = self.weights[: self.used] - self.lags[: self.used] / clock
        kept = np.abs(weights).max(axis=1) > PRUNED
        rows = np.where(kept[self.rows], self.rows, 0)
        of_words, of_tokens = np.split(rows[1:], [len(self.word_keys) * WINDOW])
        of_words = of_words.reshape(-1, WINDOW)
        words, tokens = np.flatnonzero(of_words.any(axis=1)), np.flatnonzero(of_tokens)
        of_words = of_words[words]
        order = np.concatenate([[0], of_tokens[tokens], of_words[of_words > 0]])
        of_words[of_words > 0] = np.arange(len(tokens) + 1, len(order))
        of_states = weights[1 : 1 + self.states.shape[1]] * (scale * np.float32(STATE_SCALE))
        # Dropout trained the features to work with only a share of them present.
        weights = (weights[order] * (scale * (1 - self.dropout))).astype(np.float16)
        steps = (self.steps[0] - self.steps[1] / clock) * scale
        return LinearScorer(
            self.templates,
            self.word_keys[words],
            of_words,
            self.token_keys[tokens],
            weights,
            of_states,
            steps,
        )

    def strongest(self, labels: list[str], count: int = 15) -> pa.Table:
        """For each type, the features that speak most for it, named by where they fire on its entities."""
        found = []
        templates: list[tuple[Part, ...]] = [
            ((name, offset),) for name, reach in self.templates.words for offset in range(-reach, reach + 1)
        ] + self.templates.tokens
        for k, label in enumerate(labels):
            tokens = np.flatnonzero((self.gold - 1) // 4 == k)
            tokens = tokens[:: len(tokens) // 2000 + 1]
            ids = np.empty((len(tokens), len(templates)), np.int32)
            for i, token in enumerate(tokens):
                list_features(token, *self.numbering, ids[i])
            distinct, places = np.unique(ids, return_index=True)
            rows, columns = self.rows[distinct], slice(4 * k, 4 * k + 4)
            weights = (self.weights[rows, columns] - self.lags[rows, columns] / max(self.clock, 1)).max(
                axis=1
            )
            for best in np.argsort(-weights, kind="stable")[:count]:
                i, template = divmod(places[best], len(templates))
                name = describe(self.features, templates[template], tokens[i])
                found.append({"label": label, "feature": name, "weight": float(weights[best] / self.margin)})
        return pa.Table.from_pylist(found)


@kernel()
def _one_pass(examples: tuple, numbering: Numbering, model: tuple, options: tuple) -> tuple[int, int]:
    order, edges, states, gold, rest = examples
    sentences, words, of_words, reaches, of_tokens = numbering
    rows, weights, lags, steps, used, clock = model
    structured, margin, dropout, noise = options
    longest, width = np.max(edges[1:] - edges[:-1]), steps.shape[2]
    tokens, path = np.empty(longest, np.int64), np.empty(longest, np.int32)
    active = np.empty((longest, np.sum(2 * reaches + 1) + of_tokens.shape[1]), np.int32)
    scores, back = np.empty((longest, weights.shape[1]), np.float32), np.empty((longest, width + 1), np.int32)
    change, dropped = np.zeros((1, weights.shape[1]), np.float32), np.uint64(dropout * 256)
    current = steps[0]
    for sentence in order:
        clock += 1
        count = 0
        for token in range(edges[sentence], edges[sentence + 1]):
            if rest[token]:
                rest[token] -= 1
                continue
            list_features(token, sentences, words, of_words, reaches, of_tokens, active[count])
            scores[count] = 0
            for f in range(active.shape[1]):
                if f & 7 == 0:
                    noise = mix(noise, np.uint64(token))
                active[count, f] *= (noise >> np.uint64(8 * (f & 7))) & np.uint64(255) >= dropped
                add_row(scores, count, weights, rows[np.uint32(active[count, f])], 1.0)
            for k in range(states.shape[1]):
                add_row(scores, count, weights, k + 1, states[token, k] * STATE_SCALE)
            # Every wrong tag is raised by the margin, which is to lower the right one.
            best = np.float32(-np.inf)
            if gold[token]:
                scores[count, gold[token] - 1] -= margin
            else:
                for k in range(width):
                    scores[count, k] += margin
                    best = max(best, scores[count, k])
                if best < -EASE * margin:
                    rest[token] = min(-best / (EASE * margin), 4) * 2
            tokens[count] = token
            count += 1

        run_edges = runs(tokens[:count], sentences)
        for run in range(len(run_edges) - 1):
            start, stop = run_edges[run], run_edges[run + 1]
            if not structured:
                for i in range(start, stop):
                    column = np.argmax(scores[i, :width])
                    path[i] = column + 1 if scores[i, column] > 0 else 0
                continue
            best_path(scores, start, stop, current, back, path)
            for i in range(start, stop + 1):
                right = (gold[tokens[i - 1]] if i > start else 0, gold[tokens[i]] if i < stop else 0)
                guess = (path[i - 1] if i > start else 0, path[i] if i < stop else 0)
                if right != guess:
                    for side in range(2):
                        count_transition(steps[side], right[0], right[1], clock if side else 1)
                        count_transition(steps[side], guess[0], guess[1], -clock if side else -1)

        for i in range(count):
            if path[i] == gold[tokens[i]]:
                continue
            change[0] = 0
            for tag, amount in ((gold[tokens[i]], 1.0), (path[i], -1.0)):
                if tag:
                    change[0, tag - 1] += amount
                else:  # scores are relative to O
                    for k in range(width):
                        change[0, k] -= amount
            for f in range(active.shape[1]):
                feature = active[i, f]
                if feature and not rows[feature] and used < len(weights):
                    rows[feature], used = used, used + 1
                if rows[feature]:
                    add_row(weights, rows[feature], change, 0, 1.0)
                    add_row(lags, rows[feature], change, 0, clock)
            for k in range(states.shape[1]):
                add_row(weights, k + 1, change, 0, states[tokens[i], k] * STATE_SCALE)
                add_row(lags, k + 1, change, 0, states[tokens[i], k] * STATE_SCALE * clock)
    return used, clock
