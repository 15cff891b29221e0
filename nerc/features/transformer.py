"""Running a pretrained transformer over running text. Import this only through ``nerc.features.encoder``."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import torch
import transformers

from nerc.arrays import Array, ranges
from nerc.corpus import Corpus
from nerc.errors import UserError

WINDOW = 256  # subwords
OVERLAP = 24  # subwords of context on each side of a window, whose states come from the neighbouring window
MAX_PIECES = 16  # of one word; the rest of a long URL says nothing more
CPU_BATCH, GPU_BATCH = 512, 16384  # subwords


class Int8Linear(torch.nn.Module):
    """A linear layer in 8-bit integers, scaled per output unit and per token.

    PyTorch's own dynamic quantisation has one scale per batch. Encoders' outlying activations then wipe out
    the rest, and a word's state depends on what else is in the batch.
    """

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach()
        self.scale = weight.abs().amax(1).clamp_min(1e-12) / 127
        self.integers = (weight / self.scale[:, None]).round().to(torch.int8).t().contiguous()
        self.shift = torch.zeros(len(weight)) if layer.bias is None else layer.bias.detach()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.flatten(0, -2)
        scale = rows.abs().amax(1, keepdim=True).clamp_min(1e-12) / 127
        product = torch._int_mm((rows / scale).round_().to(torch.int8), self.integers)
        return torch.addcmul(self.shift, product * scale, self.scale).unflatten(0, inputs.shape[:-1])


class Transformer:
    """The first layers of a pretrained encoder, in the quickest precision that the hardware has."""

    def __init__(
        self, name: str, revision: str | None, layers: int | None, precision: str | None = None
    ) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            try:  # without a word to the hub, when the files are here
                self._load(name, revision, layers, local_files_only=True)
            except OSError:
                self._load(name, revision, layers, local_files_only=False)
        except (OSError, ValueError) as error:
            raise UserError(
                f"Cannot load the encoder {name!r}, which must be a folder or a model on huggingface.co with "
                f"safetensors weights: {str(error).splitlines()[0]}"
            ) from error
        self.on_gpu = torch.cuda.is_available()
        if self.on_gpu:
            self.model.to("cuda")
        elif (precision or ("int8" if torch.cpu._is_vnni_supported() else "float32")) == "int8":
            for parent in list(self.model.modules()):
                for child_name, child in parent.named_children():
                    if isinstance(child, torch.nn.Linear):
                        setattr(parent, child_name, Int8Linear(child))

    def _load(self, name: str, revision: str | None, layers: int | None, local_files_only: bool) -> None:
        source: dict[str, Any] = {
            "revision": revision or "main",
            "local_files_only": local_files_only,
            "trust_remote_code": False,
        }
        config = transformers.AutoConfig.from_pretrained(name, **source)
        # The top layers of an encoder serve its pretraining task more than ours.
        depth = config.num_hidden_layers
        self.layers = config.num_hidden_layers = min(layers or -(-5 * depth // 6), depth)
        self.revision = getattr(config, "_commit_hash", None)
        self.window = min(WINDOW, getattr(config, "max_position_embeddings", 512) - 2)
        self.model = transformers.AutoModel.from_pretrained(
            name, config=config, use_safetensors=True, dtype=torch.float32, **source
        ).eval()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)

    def states(self, corpus: Corpus) -> Iterator[tuple[int, Array]]:
        """The state of every token, a stretch at a time: its first token, and a row per token."""
        pieces, edges = self._pieces(corpus)
        windows = sorted(self._windows(corpus.passage_edges, edges), key=lambda w: edges[w[0]] - edges[w[3]])
        specials = self.tokenizer("")["input_ids"]
        opening, closing = specials[: len(specials) // 2], specials[len(specials) // 2 :]
        at = 0
        while at < len(windows):
            longest = edges[windows[at][3]] - edges[windows[at][0]] + len(specials)
            batch = windows[at : at + max(1, (GPU_BATCH if self.on_gpu else CPU_BATCH) // longest)]
            at += len(batch)
            ids = np.full((len(batch), longest), self.tokenizer.pad_token_id or 0, np.int64)
            mask = np.zeros_like(ids)
            for row, (start, _, _, stop) in enumerate(batch):
                content = [*opening, *pieces[edges[start] : edges[stop]], *closing]
                ids[row, : len(content)], mask[row, : len(content)] = content, 1
            for output, (start, first, last, _) in zip(self.run(ids, mask), batch):
                bounds = edges[first : last + 1] - edges[start] + len(opening)
                totals = np.add.reduceat(output[: bounds[-1]], bounds[:-1])
                yield first, totals / np.diff(bounds)[:, None].astype(np.float32)

    def run(self, ids: Array, mask: Array) -> Array:
        """The last layer's output for a batch of subwords."""
        with torch.inference_mode():
            inputs = (torch.from_numpy(values).to(self.model.device) for values in (ids, mask))
            output = self.model(**dict(zip(("input_ids", "attention_mask"), inputs)))
            return output.last_hidden_state.float().cpu().numpy()

    def _pieces(self, corpus: Corpus) -> tuple[Array, Array]:
        """All tokens' subwords, and where each token's begin."""
        used, words = np.unique(corpus.word_ids, return_inverse=True)
        texts = [" " + word for word in corpus.vocabulary.take(used).to_pylist()]
        split = (
            self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]
            if texts
            else []
        )
        split = [ids[:MAX_PIECES] or [self.tokenizer.unk_token_id or 0] for ids in split]
        bounds = np.cumsum([0, *map(len, split)])
        flat = np.array([piece for ids in split for piece in ids], np.int64)
        return flat[ranges(bounds[words], bounds[words + 1])], np.append(0, np.cumsum(np.diff(bounds)[words]))

    def _windows(self, passages: Array, edges: Array) -> Iterator[tuple[int, int, int, int]]:
        """Windows as tokens: the start of the context, the stretch that it is for, and the context's end."""
        for begin, end in zip(passages[:-1].tolist(), passages[1:].tolist()):
            first = begin
            while first < end:
                start = max(begin, int(np.searchsorted(edges, edges[first] - OVERLAP)))
                stop = min(end, int(np.searchsorted(edges, edges[start] + self.window - 2, "right")) - 1)
                last = (
                    stop
                    if stop == end
                    else max(first + 1, int(np.searchsorted(edges, edges[stop] - OVERLAP)))
                )
                yield start, first, last, stop
                first = last
