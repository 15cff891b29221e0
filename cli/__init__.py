"""The ``nerc`` command: arguments and printing. Each command imports what it needs only when it runs."""
