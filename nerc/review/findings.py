"""An audit's findings with their context and their place in the source file, as JSONL, CSV or a page."""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from nerc.atomic import atomic
from nerc.corpus import Corpus
from nerc.errors import UserError
from nerc.evaluation.alignment import source_line
from nerc.review.examples import example
from nerc.review.highlight import around
from nerc.review.templates import template

KINDS = ("type", "missed", "spurious", "boundary")
COLUMNS = (
    *("id", "start", "end", "text", "label", "suggested", "score", "kind"),
    *("suggested_start", "suggested_end", "suggested_text", "context", "source", "line", "record"),
)
PAGE_ROWS = 2000
_REACH = 90
# What a spreadsheet takes for a formula, at the start of a cell. Where the list separator is a semicolon
# or a tab, a cell may also start after one of those, or after a line break.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@＝＋－＠])""")


def rows(corpus: Corpus, findings: pa.Table) -> Iterator[dict[str, Any]]:
    """The result of ``audit`` as records with the keys in ``COLUMNS``."""
    ids, texts = (corpus.documents[name].to_pylist() for name in ("id", "text"))
    for row in findings.to_pylist():
        doc, start, end = row["doc"], row["start"], row["end"]
        text, (source, line) = texts[doc], source_line(corpus, doc, start) or (None, 0)
        row |= {
            "id": ids[doc],
            "text": text[start:end],
            "score": round(row["score"], 4),
            "suggested_text": text[row["suggested_start"] : row["suggested_end"]],
            "context": " ".join(around(text, start, end, _REACH)[0].split()),
            "source": source,
            "line": line if line > 0 else None,
            "record": -line if line < 0 else None,
        }
        if row["suggested"] is None:
            row |= dict.fromkeys(("suggested_start", "suggested_end", "suggested_text"))
        yield {name: row[name] for name in COLUMNS}


def count_kinds(findings: pa.Table) -> dict[str, int]:
    counts = Counter(findings["kind"].to_pylist())
    return {kind: counts[kind] for kind in KINDS}


def _write_jsonl(corpus: Corpus, findings: pa.Table, file: IO[str]) -> None:
    file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows(corpus, findings))


def _write_csv(corpus: Corpus, findings: pa.Table, file: IO[str]) -> None:
    file.write("\ufeff")  # without which Excel does not read UTF-8
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for row in rows(corpus, findings):
        writer.writerow(_FORMULA.sub("'", cell) if isinstance(cell, str) else cell for cell in row.values())


def _write_page(corpus: Corpus, findings: pa.Table, file: IO[str]) -> None:
    texts, shown, examples = corpus.documents["text"].to_pylist(), findings.slice(0, PAGE_ROWS), []
    for row in shown.to_pylist():
        suggestion = {"start": row["suggested_start"], "end": row["suggested_end"], "label": row["suggested"]}
        versions = {
            "labelled": [row] if row["label"] else [],
            "suggested": [suggestion] if row["suggested"] else [],
        }
        score = row.pop("score")
        examples.append(example(corpus, texts, row["kind"], row["doc"], versions, score))
    page = template("audit.html")
    file.write(page.render(corpus=corpus, total=len(findings), counts=count_kinds(shown), examples=examples))


_WRITERS = {".jsonl": _write_jsonl, ".csv": _write_csv, ".html": _write_page}


def writer_for(path: Path) -> Callable[[Corpus, pa.Table], None]:
    """What writes findings to this file, whose extension picks the format."""
    if path.suffix.lower() not in _WRITERS or path.is_dir():
        raise UserError(f"The output must be a file that ends in one of {', '.join(_WRITERS)}, not {path}.")

    def write(corpus: Corpus, findings: pa.Table) -> None:
        with atomic(path.resolve()) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            _WRITERS[path.suffix.lower()](corpus, findings, file)

    return write
