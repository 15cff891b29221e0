"""nerc ask DIR QUESTION"""

import argparse
import json
import shutil
import textwrap
from dataclasses import asdict

from nerc.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("index", metavar="DIR", help="a folder written by nerc index")
    parser.add_argument("question", nargs="+", metavar="QUESTION", help="in English or Spanish")
    parser.add_argument(
        "--top", type=int, default=5, metavar="N", help="the most answers to give (default: 5)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    from nerc.answers.ranking import ask
    from nerc.answers.search import Index

    if args.top < 1:
        raise UserError(f"--top must be 1 or more, not {args.top}.")
    reply = ask(Index(args.index), " ".join(args.question), args.top)
    if args.json:
        reason = {"reason": reply.reason} if reply.reason else {}
        print(json.dumps({"answers": [asdict(answer) for answer in reply.answers], **reason}))
        return
    if not reply.answers:
        print(f"No answer. {reply.reason}")
    width = min(shutil.get_terminal_size().columns, 110)
    for rank, answer in enumerate(reply.answers, 1):
        print(
            _printable(f"{rank}. {answer.text}  ({answer.label}, {answer.score:.2f}, document {answer.id})")
        )
        print(textwrap.fill(_printable(answer.context), width, initial_indent="   ", subsequent_indent="   "))


def _printable(text: str) -> str:
    """A document's control characters must not reach the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)
