"""nerc score GOLD [PREDICTED]"""

import argparse
import json

from nerc.cli.progress import show_progress
from nerc.cli.reading import add_reading_arguments, reading_options
from nerc.cli.tables import table_lines

_SCHEMES = {
    "exact": "right extent, any type",
    "partial": "any type, half credit for an overlap",
    "type": "right type, any overlap",
    "muc": "MUC-style: type and extent score apart",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="the annotated file or folder")
    parser.add_argument(
        "predicted",
        metavar="PREDICTED",
        nargs="?",
        help="the same text with a tagger's output; or GOLD's last two columns are gold and predicted",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object, with scores from 0 to 1")
    add_reading_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from nerc.evaluation.files import read_both_columns, read_pair
    from nerc.evaluation.scores import lenient_scores, score

    options = reading_options(args)
    with show_progress():
        if args.predicted is None:
            gold, predicted = read_both_columns(args.gold, **options)
        else:
            gold, predicted = read_pair(args.gold, args.predicted, **options)
    scores, lenient = score(gold.spans, predicted), lenient_scores(gold.spans, predicted)
    if args.json:
        print(json.dumps(scores.to_dict() | {name: tally.to_dict() for name, tally in lenient.items()}))
        return

    def percentages(ratios: dict[str, float]) -> list[str]:
        return [f"{100 * value:.2f}" for value in ratios.values()]

    strict = [
        [label, *percentages(c.ratios()), *(f"{n:,}" for n in (c.support, c.tp + c.fp, c.tp))]
        for label, c in (*scores.by_type.items(), ("all types", scores.total))
    ]
    rows = [
        ["strict", "precision", "recall", "F1", "gold", "found", "correct"],
        *strict,
        [""] * 7,
        ["lenient", "precision", "recall", "F1", "", "", ""],
        *([name, *percentages(tally.ratios()), "", "", ""] for name, tally in lenient.items()),
    ]
    lines = table_lines(rows)
    for i, meaning in enumerate(_SCHEMES.values(), len(lines) - len(_SCHEMES)):
        lines[i] += f"   {meaning}"
    print("\n".join(lines))
