"""``nerc promote``: make a version the champion."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="a registered model")
    parser.add_argument("number", metavar="VERSION", help="a version's number, newer or older, or an alias")


def run(args: argparse.Namespace) -> None:
    from nerc.tasks.registry import promote

    version, previous = promote(args.name, args.number)
    if version == previous:
        print(f"Version {version} is already the champion of {args.name}.")
        return
    print(f"Version {version} is now the champion of {args.name}.")
    if previous is not None:
        print(f"To go back: nerc promote {args.name} {previous}")
