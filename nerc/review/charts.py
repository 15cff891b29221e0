"""The report's charts, as SVG that stands inside the page. None of them holds text from the corpus."""

import io
from collections.abc import Sequence
from typing import cast

from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nerc.evaluation.scores import Counts

_BLUE, _ORANGE, _GREY = "#2563b0", "#d0700f", "#57606a"


def _axes(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(5.6, 3.1), layout="constrained").add_subplot(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e6e8eb")
    return axes


def _svg(axes: Axes) -> Markup:
    output, figure = io.StringIO(), cast(Figure, axes.figure)
    with rc_context({"svg.hashsalt": "nerc"}):
        figure.savefig(output, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    text = output.getvalue()
    return Markup(text[text.index("<svg") :])


def threshold_chart(points: dict[float, Counts]) -> Markup:
    axes = _axes("minimum score", "%")
    kept = {threshold: counts for threshold, counts in points.items() if counts.tp + counts.fp}
    for name, colour in (("precision", _BLUE), ("recall", _ORANGE), ("F1", _GREY)):
        axes.plot(
            list(kept), [100 * c.ratios()[name.lower()] for c in kept.values()], color=colour, label=name
        )
    axes.set_xlim(0, 1)
    axes.legend(frameon=False, loc="lower left")
    return _svg(axes)


def learning_chart(tokens: Sequence[float], f1: Sequence[float]) -> Markup:
    axes = _axes("training tokens", "F1")
    axes.plot(tokens, [100 * value for value in f1], "o-", color=_BLUE)
    axes.set_xscale("log", base=2)
    axes.set_xticks(tokens, [f"{count:,.0f}" for count in tokens])
    return _svg(axes)
