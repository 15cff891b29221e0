"""Training the window network on the CRF loss: Adam on its layers, sparse Adagrad on its embeddings."""

from typing import NamedTuple

import numpy as np

from nerc.arrays import Array, ranges
from nerc.features.features import Features, dequantise
from nerc.hashing import numbered
from nerc.kernels import kernel
from nerc.learners.sequence.lattice import TRANSITIONS, Posterior, count_transition, runs
from nerc.learners.sequence.network import NetworkScorer
from nerc.learners.sequence.rows import REACH, WINDOW, add_row, neighbour, padded, sum_rows
from nerc.learners.sequence.templates import Templates

BATCH = 512  # tokens
LAYER_RATE = 3e-3
PACES = {"steps": 5, "states": 0.3}  # layers that move faster or slower than the rest
DROPOUT = {"states": 0.2, "inputs": 0.3, "hidden": 0.15}
RARE = 1.0  # a feature seen this many times is hidden half of the time
EASY, AWAKE = 2e-3, 0.15  # a token this unlikely to be in an entity takes part in only this share of passes


class Recipe(NamedTuple):
    """The sizes of the input and the hidden layer, and the embeddings' step size and dropout."""

    width: int
    hidden: int
    rate: float
    hiding: float


class NetworkTrainer:
    """Training in progress, for BIOES tags of ``n_types`` types.

    A token that the network already finds to be O beyond doubt mostly rests, which saves half the work.
    """

    def __init__(self, features: Features, gold: Array, n_types: int, recipe: Recipe, seed: int) -> None:
        self.features, self.gold, self.random = features, gold, np.random.default_rng(seed)
        self.recipe, width, hidden = recipe, recipe.width, recipe.hidden
        self.templates = Templates.for_network(features)
        keys = self.templates.word_keys(features)[:, :-1]
        of_tokens = self.templates.token_keys(features, np.arange(len(gold)))
        # Key 0, for a template that does not fire, comes first and so gets row 0.
        self.keys, ids = numbered(np.concatenate([np.zeros(1, np.uint64), keys.ravel(), of_tokens.ravel()]))
        word_ids, token_ids = np.split(ids[1:], [keys.size])
        self.ids = np.hstack(
            [word_ids.reshape(keys.shape).T[features.corpus.word_ids], token_ids.reshape(of_tokens.shape).T]
        )
        # A rare feature is often hidden, so that the network learns what to do with unknown words.
        counts = np.bincount(self.ids.ravel(), minlength=len(self.keys))
        self.presence = ((1 - recipe.hiding) * counts / (counts + RARE)).astype(np.float32)
        self.embeddings = np.zeros((len(self.keys), width), np.float32)
        self.squares = np.full(len(self.keys), 1e-4, np.float32)

        shapes = {"hidden": (WINDOW * width, hidden), "output": (hidden, padded(4 * n_types))}
        for name, dense in (("vectors", features.vectors), ("states", features.states)):
            if dense is not None:
                shapes[name] = (dense.shape[1], width)
        self.layers = {name: self._noise(shape, shape[0] ** -0.5) for name, shape in shapes.items()}
        self.layers |= {
            "edge": self._noise((1, width), 0.1),
            "hidden_bias": np.zeros(hidden, np.float32),
            "output_bias": np.full(shapes["output"][1], -4, np.float32),
            "steps": np.zeros((TRANSITIONS, 4 * n_types), np.float32),
        }
        common = np.flatnonzero(counts[1:] >= 20) + 1
        self.embeddings[common] = self._noise((len(common), width), 0.1)
        self.moments = {name: np.zeros((2, layer.size), np.float32) for name, layer in self.layers.items()}
        self.easy, self.clock = np.zeros(len(gold), np.bool_), 0
        self.uniform = self.random.random(2**20, np.float32)
        self.masks: dict[float, Array] = {}

    def run(self, sentences: Array, passes: int, rates: tuple[float, float]) -> None:
        """Go over these sentences some more times, as the step size moves between two shares of its peak."""
        edges = self.features.corpus.sentence_edges
        for done in range(passes):
            order = self.random.permutation(sentences)
            tokens = ranges(edges[order], edges[order + 1])
            awake = self.random.random(len(edges)) < AWAKE
            tokens = tokens[~self.easy[tokens] | awake[self.features.sentences[tokens]]]
            cuts = runs(tokens, self.features.sentences)
            size = min(BATCH, max(64, len(tokens) // 40))
            cuts = np.unique(
                cuts[np.searchsorted(cuts, np.append(np.arange(0, len(tokens), size), len(tokens)))]
            )
            for step, (start, stop) in enumerate(zip(cuts, cuts[1:])):
                progress = (done + step / len(cuts)) / passes
                self._step(tokens[start:stop], rates[0] + progress * (rates[1] - rates[0]))

    def scorer(self) -> NetworkScorer:
        kept = np.flatnonzero(self.presence[1:]) + 1
        embeddings = (self.embeddings * self.presence[:, None])[np.append(0, kept)].astype(np.float16)
        return NetworkScorer(
            self.templates, self.keys[kept], embeddings, {k: v.copy() for k, v in self.layers.items()}
        )

    def gradients(self, tokens: Array) -> tuple[dict[str, Array], Array, Array, Array]:
        """The gradient by layer and by input, the embeddings in each input, and each token's chance of O."""
        features, layers = self.features, self.layers
        needed, windows = _windows(tokens, features.sentences)
        ids = self.ids.take(needed, 0)
        ids *= self._draw(self.uniform, ids.shape) < self.presence.take(ids)
        inputs = np.zeros((len(needed) + 1, self.embeddings.shape[1]), np.float32)
        inputs[-1] = layers["edge"]
        sum_rows(self.embeddings, ids, inputs)
        dense = {}
        if features.vectors is not None:
            dense["vectors"] = dequantise(features.vectors.take(features.corpus.word_ids[needed], 0))
        if features.states is not None:
            states = dequantise(features.states.take(needed, 0))
            dense["states"] = states * self._mask(states.shape, DROPOUT["states"])
        for name, values in dense.items():
            inputs[:-1] += values @ layers[name]
        input_mask = self._mask(inputs.shape, DROPOUT["inputs"])
        window = (inputs * input_mask).take(windows.ravel(), 0).reshape(len(tokens), -1)
        hidden = window @ layers["hidden"] + layers["hidden_bias"]
        hidden_mask = (hidden > 0) * self._mask(hidden.shape, DROPOUT["hidden"])
        hidden *= hidden_mask
        scores = hidden @ layers["output"] + layers["output_bias"]

        edges = runs(tokens, features.sentences)
        posterior = Posterior(scores, layers["steps"], edges)
        chances, d_steps = posterior.tags(), posterior.transitions()
        d_scores = _subtract_gold(chances, d_steps, self.gold[tokens], edges, scores.shape[1])
        d_hidden = (d_scores @ layers["output"].T) * hidden_mask
        d_window = (d_hidden @ layers["hidden"].T).reshape(-1, inputs.shape[1])
        d_inputs = _scatter(d_window, windows.ravel(), len(inputs)) * input_mask
        by_layer = {name: values.T @ d_inputs[:-1] for name, values in dense.items()} | {
            "edge": d_inputs[-1:],
            "hidden": window.T @ d_hidden,
            "hidden_bias": d_hidden.sum(axis=0),
            "output": hidden.T @ d_scores,
            "output_bias": d_scores.sum(axis=0),
            "steps": d_steps.astype(np.float32),
        }
        return by_layer, d_inputs, ids, chances[:, 0]

    def _step(self, tokens: Array, rate: float) -> None:
        by_layer, d_inputs, ids, outside = self.gradients(tokens)
        self.easy[tokens] = (self.gold[tokens] == 0) & (outside > 1 - EASY)
        self.clock += 1
        rate_now = rate * LAYER_RATE * (1 - 0.99**self.clock) ** 0.5 / (1 - 0.9**self.clock)
        for name, gradient in by_layer.items():
            values, pace = self.layers[name].reshape(-1), PACES.get(name, 1)
            _adam(values, gradient.reshape(-1), *self.moments[name], rate_now * pace)
        _adagrad(self.embeddings, self.squares, ids, d_inputs, rate * self.recipe.rate)

    def _noise(self, shape: tuple[int, ...], scale: float) -> Array:
        return self.random.standard_normal(shape, np.float32) * np.float32(scale)

    def _draw(self, pool: Array, shape: tuple[int, ...]) -> Array:
        """Random numbers from a pool, which is many times quicker than drawing new ones."""
        size = int(np.prod(shape))
        if size > len(pool):
            return np.resize(pool, shape)
        start = self.random.integers(len(pool) - size + 1)
        return pool[start : start + size].reshape(shape)

    def _mask(self, shape: tuple[int, ...], share: float) -> Array:
        if share not in self.masks:
            self.masks[share] = (self.uniform >= share) * np.float32(1 / (1 - share))
        return self._draw(self.masks[share], shape)


@kernel()
def _windows(tokens: Array, sentences: Array) -> tuple[Array, Array]:
    """The tokens in these tokens' windows, and each window as places among them; the edge comes last."""
    needed, windows = np.empty(len(tokens) * WINDOW, np.int64), np.empty((len(tokens), WINDOW), np.int64)
    count = 0
    for i in range(len(tokens)):
        for position in range(WINDOW):
            other = neighbour(sentences, tokens[i], position - REACH)
            if other < 0:
                windows[i, position] = -1
            elif count and sentences[other] == sentences[needed[count - 1]] and other <= needed[count - 1]:
                windows[i, position] = count - 1 - (needed[count - 1] - other)
            else:
                needed[count], windows[i, position] = other, count
                count += 1
    for i in range(len(tokens)):
        for position in range(WINDOW):
            windows[i, position] %= count + 1
    return needed[:count], windows


@kernel()
def _subtract_gold(chances: Array, d_steps: Array, gold: Array, edges: Array, width: int) -> Array:
    d_scores = np.zeros((len(gold), width), np.float32)
    for run in range(len(edges) - 1):
        before = 0
        for i in range(edges[run], edges[run + 1]):
            for k in range(1, chances.shape[1]):
                # Tiny gradients become denormal numbers further back, on which processors crawl.
                gradient = chances[i, k] - (k == gold[i])
                d_scores[i, k - 1] = gradient if abs(gradient) > 1e-7 else 0
            count_transition(d_steps, before, gold[i], -1.0)
            before = gold[i]
        count_transition(d_steps, before, 0, -1.0)
    return d_scores


@kernel()
def _scatter(rows: Array, places: Array, count: int) -> Array:
    totals = np.zeros((count, rows.shape[1]), np.float32)
    for i in range(len(places)):
        add_row(totals, places[i], rows, i, 1.0)
    return totals


@kernel(fastmath=True, error_model="numpy")
def _adam(values: Array, gradient: Array, mean: Array, square: Array, rate: float) -> None:
    step, tiny = np.float32(rate), np.float32(1e-12)
    for i in range(len(values)):
        mean[i] += np.float32(0.1) * (gradient[i] + tiny - mean[i])
        square[i] += np.float32(0.01) * (gradient[i] * gradient[i] + tiny - square[i])
        values[i] -= step * mean[i] / np.sqrt(square[i] + np.float32(1e-8))


@kernel(fastmath=True, error_model="numpy")
def _adagrad(embeddings: Array, squares: Array, ids: Array, gradients: Array, rate: float) -> None:
    for i in range(len(ids)):
        size = np.float32(0)
        for k in range(gradients.shape[1]):
            size += gradients[i, k] * gradients[i, k]
        for row in ids[i]:
            if row:
                squares[row] += size / gradients.shape[1]
                add_row(embeddings, row, gradients, i, -rate / np.sqrt(squares[row]))
