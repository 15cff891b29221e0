"""The table of a run's scores, for the terminal and for Prefect's UI."""

from typing import Any

RULES_ONLY = "The rules made these labels: cross-validation measures agreement with them, not accuracy."


def score_table(summary: dict[str, Any]) -> list[list[str]]:
    """A heading and a row per model, in per cent. Columns with nothing to show are left out."""
    rows = []
    for name, model in summary["models"].items():
        row = {"Model": name}
        if cv := model["cv"]:
            row |= {
                "Precision": f"{100 * cv['precision']:.1f}",
                "Recall": f"{100 * cv['recall']:.1f}",
                "F1": f"{100 * cv['f1']:.1f} ± {100 * cv['f1_std']:.1f}",
            }
        if test := model["test"]:
            headings = {"Test P": "precision", "Test R": "recall", "Test F1": "f1"}
            row |= {heading: f"{100 * test[key]:.1f}" for heading, key in headings.items()}
        rows.append(row | {"Time": f"{model['seconds']:.1f} s"})
    return [list(rows[0]), *(list(row.values()) for row in rows)]


def title(summary: dict[str, Any]) -> str:
    cv = None if summary["labelled_by_rules"] else summary["models"][summary["best"]]["cv"]
    return "version {version}: {best}".format_map(summary) + (f", F1 {100 * cv['f1']:.1f}" if cv else "")


def description(summary: dict[str, Any]) -> str:
    """For MLflow, which sets a Markdown table's cells without any space between them."""
    rows = score_table(summary)
    widths = [max(map(len, column)) + 2 for column in zip(*rows)]
    table = ["    " + "".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    caveat = f" {RULES_ONLY}" if summary["labelled_by_rules"] else ""
    return "\n".join([f"The report is report.html, under Artifacts.{caveat}", "", *table])


def markdown(summary: dict[str, Any]) -> str:
    heading, *rows = score_table(summary)
    lines = [f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)]
    verdict = "`{best}` is version {version} of `{name}`, the {alias}. MLflow run `{run_id}`."
    caveat = ["", RULES_ONLY] if summary["labelled_by_rules"] else []
    return "\n".join([verdict.format_map(summary), "", *lines, *caveat])
