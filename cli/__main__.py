"""``python -m nerc.cli`` runs the command."""

from nerc.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
