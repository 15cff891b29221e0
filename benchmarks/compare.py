"""nerc beside CRFsuite and spaCy, in one run. It prints Markdown tables.

    NERC_CORPORA=... python benchmarks/compare.py [PART...] [--vectors PIPELINE] [--plot FILE]

It needs the dev, spacy and encoder extras. All parts take about 35 minutes of one core.
"""

import argparse
import os
import tempfile
from pathlib import Path

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import accuracy  # noqa: E402
import speed  # noqa: E402

PARTS = {
    part.__name__: part
    for part in (
        speed.peers,
        speed.scaling,
        accuracy.fast,
        accuracy.vectors,
        accuracy.encoder,
        accuracy.student,
    )
}


def figure(value: float) -> str:
    if value >= 1000 or isinstance(value, int):
        return f"{value:,.0f}"
    return f"{value:.{3 if value < 0.3 else 2 if value < 10 else 1}f}"


def show(title: str, table: accuracy.Table) -> None:
    columns = list(next(iter(table.values())))
    print(f"\n{title}\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, row in table.items():
        print(f"| {name} | {' | '.join(figure(row[column]) for column in columns)} |", flush=True)


def plot(table: accuracy.Table, path: str) -> None:
    from matplotlib.figure import Figure

    chart = Figure(figsize=(9, 3.6), layout="constrained")
    panels = chart.subplots(1, 2, sharey=True)
    axes = {"training s": "Training, CPU seconds", "news tokens/s": "Tagging, tokens per CPU second"}
    for panel, (column, label) in zip(panels, axes.items()):
        for (name, row), marker in zip(table.items(), "XPosD^"):
            panel.scatter(row[column], row["F1"], marker=marker, s=50, label=name)
        panel.set(xscale="log", xlabel=label)
        panel.margins(x=0.1, y=0.1)
        panel.grid(alpha=0.25)
    panels[0].set_ylabel("F1 on CoNLL-2002 esp.testb")
    chart.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", reverse=True)
    chart.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--vectors", default="es_core_news_md", help="a spaCy pipeline, or its folder")
    parser.add_argument("--encoder", default="FacebookAI/xlm-roberta-base")
    parser.add_argument("--plot", help="where the part 'peers' draws F1 against speed")
    options = parser.parse_args()
    for part in [PARTS[name] for name in options.parts or PARTS]:
        with tempfile.TemporaryDirectory() as folder:
            tables = part(Path(folder), options)
        for title, table in tables.items():
            show(title, table)
        if part is speed.peers and options.plot:
            plot(next(iter(tables.values())), options.plot)


if __name__ == "__main__":
    main()
