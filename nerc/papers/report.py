"""What a reproduction hands back: tables of our figures beside the published ones, and the findings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nerc.evaluation.scores import Counts

# Three counts under a name such as "petasis-tree/strict/person". They add up over folds.
Tallies = dict[str, list[int]]


def pooled(parts: Iterable[Tallies]) -> Tallies:
    total: Tallies = {}
    for part in parts:
        for name, counts in part.items():
            total[name] = [a + b for a, b in zip(total.get(name, (0, 0, 0)), counts)]
    return total


def percent(*shares: float) -> list[str]:
    return [f"{100 * share:.2f}" for share in shares]


def published(figures: Sequence[float] | None, width: int) -> list[str]:
    return [f"{figure:.2f}" for figure in figures] if figures else ["-"] * width


def f1(tallies: Tallies, name: str) -> float:
    return Counts(*tallies[name]).f1


def verdicts(findings: dict[str, bool]) -> list[str]:
    return [f"{'Holds' if holds else 'Does not hold'}: {claim}." for claim, holds in findings.items()]


@dataclass(frozen=True)
class Table:
    """``rows`` starts with the headings. The first ``names`` columns are text, and the rest figures."""

    title: str
    rows: list[list[str]]
    names: int = 1

    def markdown(self) -> str:
        heading, *rows = self.rows
        rule = ["---"] * self.names + ["---:"] * (len(heading) - self.names)
        return "\n".join([f"**{self.title}**", "", *(f"| {' | '.join(r)} |" for r in (heading, rule, *rows))])


@dataclass(frozen=True)
class Report:
    """One paper's reproduction.

    Attributes
    ----------
    notes : list of str
        What the columns mean.
    findings : dict
        Each of the paper's conclusions, and whether our figures bear it out.
    metrics : dict
        Every figure of ours by name, from 0 to 1.
    """

    tables: list[Table]
    notes: list[str]
    findings: dict[str, bool]
    metrics: dict[str, float]

    def markdown(self) -> str:
        findings = "\n".join(f"- {verdict}" for verdict in verdicts(self.findings))
        return "\n\n".join([*(table.markdown() for table in self.tables), *self.notes, findings]) + "\n"
