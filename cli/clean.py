"""``nerc clean``: drop cached stages, never models."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes none."""


def run(args: argparse.Namespace) -> None:
    from nerc.tasks import store, workspace

    freed = store.clean()
    print(f"Dropped {freed / 1e6:,.1f} MB of cached stages from {workspace.location()}. Models are kept.")
