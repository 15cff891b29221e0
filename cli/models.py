"""``nerc models``: list the registered models."""

import argparse
import json
from datetime import datetime
from typing import Any

from nerc.cli.tables import table_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="list only the versions of this name")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    from nerc.tasks.registry import versions

    rows: list[dict[str, Any]] = [
        {
            "name": found.name,
            "version": found.version,
            "aliases": found.aliases,
            "model": found.tags.get("model"),
            "lang": found.tags.get("lang"),
            **{key: float(found.tags[key]) if key in found.tags else None for key in ("cv_f1", "test_f1")},
            "created": datetime.fromtimestamp(found.created).astimezone().isoformat(timespec="seconds"),
            "run_id": found.run_id,
        }
        for found in versions(args.name)
    ]
    if args.json:
        print(json.dumps({"versions": rows}))
    elif not rows:
        print("No models are registered in this workspace. Make one with: nerc train CORPUS")
    else:
        heading = ["Name", "Version", "Alias", "Model", "Language", "CV F1", "Test F1", "Created"]
        print("\n".join(table_lines([heading, *map(_cells, rows)], left=(0, 2, 3, 4, 7))))


def _cells(row: dict[str, Any]) -> list[str]:
    scores = ["-" if row[key] is None else f"{100 * row[key]:.1f}" for key in ("cv_f1", "test_f1")]
    texts = [row["name"], str(row["version"]), ", ".join(row["aliases"]), row["model"], row["lang"]]
    return [*(text or "" for text in texts), *scores, row["created"][:16].replace("T", " ")]
