"""The pictures that a training run logs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nerc.arrays import Array

MAX_TYPES = 30


def plot_comparison(models: Mapping[str, dict[str, Any]], path: Path) -> None:
    """Each model's F1, from its ``Result.summary``: pooled, by fold, and on the test set."""
    figure = Figure(figsize=(7, 1.4 + 0.5 * len(models)), layout="constrained")
    axes = figure.add_subplot(xlim=(0, 100), xlabel="Entity F1 (%), exact match")
    parts = [part for part in ("cv", "test") if all(model[part] for model in models.values())]
    height = 0.8 / len(parts)
    for i, part in enumerate(parts):
        rows = np.arange(len(models)) - 0.4 + (i + 0.5) * height
        f1 = [100 * model[part]["f1"] for model in models.values()]
        label, colour = ("cross-validation", "#8ab6dd") if part == "cv" else ("test", "#f2bd84")
        axes.barh(rows, f1, height, label=label, color=colour)
        for row, value, model in zip(rows, f1, models.values()):
            axes.text(1, row, f"{value:.1f}", va="center", fontsize=9)
            if part == "cv":
                folds = 100 * np.array(model["cv"]["f1_by_fold"])
                axes.plot(folds, np.full(len(folds), row), "k|", label="folds" if row == rows[0] else None)
    axes.set_yticks(range(len(models)), list(models))
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path)


def plot_confusion(names: Sequence[str], matrix: Array, title: str, path: Path) -> None:
    """Gold types by predicted types, shaded by each row's shares. Only the commonest types are drawn."""
    keep = np.sort(np.argsort(-(matrix.sum(0) + matrix.sum(1)), kind="stable")[:MAX_TYPES])
    names, matrix = [names[i] for i in keep], matrix[np.ix_(keep, keep)]
    side = 2.6 + 0.45 * len(names)
    figure = Figure(figsize=(side, side), layout="constrained")
    axes = figure.add_subplot(title=title, xlabel="predicted", ylabel="gold")
    shares = matrix / np.maximum(1, matrix.sum(1, keepdims=True))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(matrix):
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(
            column,
            row,
            matrix[row, column],
            ha="center",
            va="center",
            fontsize=8,
            color=colour,
            in_layout=False,
        )
    # parse_math: a type with dollar signs is text, not a formula.
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(names)), names, parse_math=False)
    figure.savefig(path)
