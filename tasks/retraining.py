"""What a retraining run is to do, and the record of what it decided.

The command imports this before its Prefect session, so nothing here may import Prefect.
"""

import json
from dataclasses import dataclass, replace
from typing import Any

from nerc.errors import UserError
from nerc.evaluation.gate import Verdict
from nerc.tasks import registry
from nerc.tasks.inputs import Inputs, read_inputs, training_digest
from nerc.tasks.registry import ResolvedModel
from nerc.tasks.request import Request
from nerc.tasks.tracking import Run, connected

PROMOTED, KEPT, UNCHANGED = "promoted", "kept", "unchanged"
# The tags of a challenger's version and run.
OUTCOME, AGAINST, REASONS = "gate.outcome", "gate.against", "gate.reasons"


@dataclass(frozen=True)
class Plan:
    """The champion, and its own training request with the caller's changes."""

    champion: ResolvedModel
    request: Request
    inputs: Inputs

    def unchanged(self) -> dict[str, Any] | None:
        """The run's result if these data and settings have been through it before."""
        name, number = self.request.name, self.champion.version
        wanted, known = training_digest(self.request, self.inputs), registry.versions(name)
        same = [v for v in known if v.tags.get("training_digest") == wanted]
        # A challenger that was turned down, or rolled back, is not trained again night after night.
        judged = [v for v in same if OUTCOME in v.tags and v.tags.get(AGAINST) == number]
        if not (found := [v for v in same if str(v.version) == number] or judged):
            return None
        version = found[-1]
        reasons = [f"The data and settings are those of version {version.version}."]
        if str(version.version) != number:
            fate = "rolled back" if version.tags[OUTCOME] == PROMOTED else "turned down"
            reasons.append(f"That version was {fate}.")
            reasons += version.tags.get(REASONS, "").splitlines() if fate == "turned down" else []
        return {
            "outcome": UNCHANGED,
            "name": name,
            "champion": int(number),
            "version": version.version,
            "run_id": version.run_id,
            "best": version.tags.get("model"),
            "models": {},
            "reasons": reasons,
            "comparisons": [],
            "missing_entities": None,
        }

    def same_settings(self) -> bool:
        """Whether only the corpus sets this run apart from the champion's."""
        with connected() as client:
            former = replace(
                self.inputs, corpus_digest=client.get_run(self.champion.run_id).data.params["digest"]
            )
        return training_digest(self.request, former) == self.champion.tags["training_digest"]


def plan(name: str, **changes: Any) -> Plan:
    """Read the inputs, and raise a UserError for a mistake in them. It needs no Prefect server."""
    if "@" in name:
        raise UserError(f"Retraining starts from the champion. Give the name alone: {name.partition('@')[0]}")
    champion = registry.resolve_model(name)
    recorded: dict[str, Any] = recorded_options(champion) | {"name": name, "learning_curve": False}
    given = {key: value for key, value in changes.items() if value not in (None, [])}
    if Request.from_options(**recorded).bootstraps:
        raise UserError(
            f"The champion of {name} learned from the rules alone, so there are no trusted labels to judge a "
            f"challenger by. Use nerc train with --name {name}, and then nerc promote."
        )
    request = Request.from_options(**recorded | given)
    return Plan(champion, request, read_inputs(request))


def recorded_options(version: ResolvedModel) -> dict[str, Any]:
    if "training_digest" not in version.tags:
        raise UserError(f"Version {version.version} of {version.name} was not made by nerc train.")
    return dict(json.loads((registry.run_files(version.run_id, "training") / "options.json").read_bytes()))


def conclude(champion: ResolvedModel, summary: dict[str, Any], verdict: Verdict) -> dict[str, Any]:
    """Carry out and log the verdict on the version that ``summary`` describes. Returns the run's result."""
    name, version = champion.name, summary["version"]
    reigning = int(registry.resolve_model(name).version)
    if reigning != int(champion.version):
        reason = f"Version {reigning} was made champion during this run. Retrain again to compare with it."
        verdict = replace(verdict, promote=False, reasons=[reason])
    decision = {key: value for key, value in verdict.to_dict().items() if key != "promote"}
    decision |= {"outcome": PROMOTED if verdict.promote else KEPT, "against": int(champion.version)}
    result = summary | decision | {"champion": version if verdict.promote else reigning}
    tags = {AGAINST: champion.version, REASONS: "\n".join(verdict.reasons)[:5000], OUTCOME: result["outcome"]}
    with connected() as client:
        run = Run(client, summary["run_id"], summary["experiment_id"])
        run.log_text(markdown(result), "gate/decision.md")
        run.log_text(json.dumps(decision, indent=1), "gate/decision.json")
        measures = ("champion", "challenger", "gain", "low", "high", "entities")
        run.log(
            metrics={f"gate/{c.name}/{key}": getattr(c, key) for c in verdict.comparisons for key in measures}
        )
        if verdict.promote:
            registry.promote(name, version)
            result["alias"] = registry.CHAMPION
        # The outcome goes last: a run that is killed before it is made again, not taken for unchanged.
        for key, value in tags.items():
            client.set_tag(run.id, key, value)
            client.set_model_version_tag(name, str(version), key, value)
    return result


def headline(result: dict[str, Any]) -> str:
    return {
        PROMOTED: "Promoted: version {version} is now the champion of {name}.",
        KEPT: "Kept: version {champion} stays the champion of {name}, and {version} is the challenger.",
        UNCHANGED: "Unchanged: version {champion} stays the champion of {name}.",
    }[result["outcome"]].format_map(result)


def markdown(result: dict[str, Any]) -> str:
    """The decision as a page. Reasons quote the user's types and file names, so they are set as code."""
    lines = [
        f"**{headline(result).replace('_', '&#95;')}**",
        "",
        *(f"    {' '.join(r.split())}" for r in result["reasons"]),
    ]
    if result["comparisons"]:
        heading, *rows = comparison_table(result)
        lines += ["", *(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows))]
    return "\n".join(lines) + "\n"


def comparison_table(result: dict[str, Any]) -> list[list[str]]:
    """A heading, and a row of F1 in per cent for each set of documents."""
    return [["F1 on", "Entities", "Champion", "Challenger", "Gain", "95% interval"]] + [
        [
            row["name"],
            f"{row['entities']:,}",
            *(f"{100 * row[key]:.1f}" for key in ("champion", "challenger")),
            f"{100 * row['gain']:+.1f}",
            f"{100 * row['low']:+.1f} to {100 * row['high']:+.1f}",
        ]
        for row in result["comparisons"]
    ]
