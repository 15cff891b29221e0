"""What each way of running the encoder costs, in tokens per CPU second on one thread, on esp.testa.

    NERC_CORPORA=... python benchmarks/encoder.py [NAME]

The ONNX rows need onnx and onnxruntime. "Cosine" compares the word states with plain PyTorch's.
"""

import importlib.util
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from corpora import read

from nerc.features import transformer as module
from nerc.features.transformer import Transformer

NAME = sys.argv[1] if len(sys.argv) > 1 else "FacebookAI/xlm-roberta-base"
CORPUS = read("conll2002/esp.testa").take(range(200))


def report(way: str, transformer: Transformer, exact: np.ndarray | None = None) -> np.ndarray:
    list(transformer.states(CORPUS.take(range(10))))
    started = time.process_time()
    states = np.concatenate(
        [rows for _, rows in sorted(transformer.states(CORPUS), key=lambda part: part[0])]
    )
    rate = len(states) / (time.process_time() - started)
    states /= np.linalg.norm(states, axis=1, keepdims=True)
    cosine = "" if exact is None else f"{(states * exact).sum(axis=1).mean():.3f}"
    print(f"| {way} | {transformer.layers} | {rate:,.0f} | {cosine} |", flush=True)
    return states


def report_onnx(plain: Transformer, exact: np.ndarray, folder: Path) -> None:
    from onnxruntime import InferenceSession, SessionOptions
    from onnxruntime.quantization import quantize_dynamic

    class States(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = plain.model

        def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            return self.model(input_ids=ids, attention_mask=mask).last_hidden_state

    example, names = torch.tensor([[5, 6, 7, 8], [5, 6, 7, 1]]), ["ids", "mask"]
    torch.onnx.export(
        States().eval(),
        (example, (example != 1).long()),
        folder / "float32",
        input_names=names,
        dynamic_axes=dict.fromkeys(names, {0: "batch", 1: "length"}),
        dynamo=False,
    )
    quantize_dynamic(folder / "float32", folder / "int8", per_channel=True, op_types_to_quantize=["MatMul"])
    options = SessionOptions()
    options.intra_op_num_threads = 1
    for precision in ("float32", "int8"):
        session = InferenceSession(folder / precision, options)
        plain.run = lambda *inputs, session=session: session.run(None, dict(zip(names, inputs)))[0]
        report(f"ONNX Runtime, {precision}", plain, exact)


def main() -> None:
    torch.set_num_threads(1)
    print("| | Layers | Tokens/s | Cosine |\n|---|--:|--:|--:|")
    plain, default_batch = Transformer(NAME, None, None, "float32"), module.CPU_BATCH
    exact = report("Plain PyTorch, float32", plain)
    ours = Transformer(NAME, None, None, "int8")
    for module.CPU_BATCH in (256, 2048, default_batch):
        report(f"nerc's int8, batches of {module.CPU_BATCH} subwords", ours, exact)
    for layers in (4, 8, 12):
        report("nerc's int8", Transformer(NAME, None, layers, "int8"))
    if importlib.util.find_spec("onnxruntime"):
        with tempfile.TemporaryDirectory() as folder:
            report_onnx(plain, exact, Path(folder))


if __name__ == "__main__":
    main()
