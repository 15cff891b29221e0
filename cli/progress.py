"""Showing a flow's log on standard error: a live line on a terminal, plain lines elsewhere."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn


class _Display(logging.Handler):
    """Warnings, and records logged with ``keep``, stay on the screen. ``progress`` is (done, total)."""

    def __init__(self, bar: Progress | None) -> None:
        super().__init__(logging.INFO)
        self.bar = bar
        self.line = bar.add_task("Starting", total=None, count="") if bar else None

    def emit(self, record: logging.LogRecord) -> None:
        warning = record.levelno >= logging.WARNING
        if not warning and record.name.startswith("nerc.learners"):
            return  # Once per fold, which only the Prefect UI has room for.
        text = f"Warning: {record.getMessage()}" if warning else record.getMessage()
        done, total = getattr(record, "progress", (0, None))
        count = f"{done}/{total}" if total else ""
        if self.bar is None or self.line is None:
            print(f"[{count}] {text}" if count else text, file=sys.stderr, flush=True)
        elif warning or getattr(record, "keep", False):
            self.bar.console.print(text, style="yellow" if warning else None, markup=False, highlight=False)
        else:
            # One more than the total, or the clock would stop at the last step.
            self.bar.update(
                self.line, description=text, completed=done, total=total and total + 1, count=count
            )


@contextmanager
def show_progress() -> Iterator[None]:
    """Show what is logged under ``nerc`` during the block."""
    logger = logging.getLogger("nerc")
    with ExitStack() as stack:
        bar = None
        if sys.stderr.isatty():
            columns = (
                SpinnerColumn(),
                TimeElapsedColumn(),
                BarColumn(20),
                TextColumn("{task.fields[count]} {task.description}", markup=False),
            )
            bar = Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
            stack.enter_context(bar)
        display = _Display(bar)
        logger.setLevel(logging.INFO)
        logger.addHandler(display)
        stack.callback(logger.removeHandler, display)
        yield
