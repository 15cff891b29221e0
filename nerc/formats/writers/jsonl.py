"""nerc's JSONL, doccano's JSONL and Label Studio's pre-annotations, built a column at a time."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerc.arrays import Array, Column, string_buffers, to_arrow, to_numpy, whole
from nerc.corpus import Corpus
from nerc.formats.cells import concatenated, joined, literal, matches, numerals
from nerc.formats.documents import json_fields, json_text
from nerc.formats.notes import Notes
from nerc.formats.offsets import Ruler
from nerc.formats.writers.job import Job, as_pieces, numeric_ids, span_edges


def _escaped(column: Column) -> pa.Array:
    """Text as it stands between JSON's quotes."""
    text = whole(column).cast(pa.large_string())
    offsets, data = string_buffers(text)
    data = data[offsets[0] : offsets[-1]]
    for code in [0x5C] * (0x5C in data) + [0x22] * (0x22 in data) + np.unique(data[data < 0x20]).tolist():
        text = pc.replace_substring(text, chr(code), json.dumps(chr(code))[1:-1])
    # JSON allows these line separators as they are, but Python's splitlines and some editors break at them.
    ends = np.flatnonzero((data == 0x85) | (data | 1 == 0xA9))
    if ((data[ends] == 0x85) & (data[ends - 1] == 0xC2) | (data[ends - 1] == 0x80)).any():
        for separator in "\x85\u2028\u2029":
            text = pc.replace_substring(text, separator, json.dumps(separator)[1:-1])
    return text


def _ids(corpus: Corpus) -> pa.Array:
    ids = whole(corpus.documents["id"]).cast(pa.large_string())
    return pc.if_else(to_arrow(numeric_ids(corpus)), ids, concatenated('"', _escaped(ids), '"'))


def _other_fields(corpus: Corpus, taken: str | None = None) -> pa.Array | str:
    """The other fields, each after a comma, without any that is named ``taken``."""
    fields = json_fields(corpus)
    empty = to_numpy(pc.binary_length(fields)) == 2
    if empty.all():
        return ""
    if taken and matches(fields, f'"{taken}":').any():
        rows = (
            {f"input_{k}" if k == taken else k: v for k, v in json.loads(row).items()}
            for row in fields.to_pylist()
        )
        fields = pa.array(map(json_text, rows), pa.large_string())
    inner = pc.binary_slice(fields.cast(pa.large_binary()), 1, -1).view(pa.large_string())
    return pc.if_else(to_arrow(empty), inner, concatenated(",", inner))


def _scores(spans: pa.Table) -> pa.Array | str:
    if "score" not in spans.column_names:
        return ""
    score = np.nan_to_num(to_numpy(spans["score"]))
    point = pc.if_else(to_arrow(score % 1 == 0), literal(".0"), literal(""))
    return concatenated(',"score":', numerals(score), point)


def _version(job: Job) -> str:
    return "" if job.model_version is None else f',"model_version":{json.dumps(job.model_version)}'


def render_jsonl(corpus: Corpus, job: Job, notes: Notes) -> pa.Table:
    spans = corpus.spans
    each = concatenated(
        *('{"start":', spans["start"], ',"end":', spans["end"], ',"label":"', _escaped(spans["label"])),
        *('","text":"', _escaped(corpus.span_texts(spans)), '"', _scores(spans), "}"),
    )
    rows = concatenated(
        *('{"id":', _ids(corpus), ',"text":"', _escaped(corpus.documents["text"])),
        *(
            '","spans":[',
            joined(each, span_edges(corpus), ","),
            "]",
            _other_fields(corpus),
            _version(job) + "}\n",
        ),
    )
    return as_pieces(rows)


def render_doccano(corpus: Corpus, job: Job, notes: Notes) -> pa.Table:
    start, end = _in_utf16(corpus)
    each = concatenated("[", numerals(start), ",", numerals(end), ',"', _escaped(corpus.spans["label"]), '"]')
    rows = concatenated(
        *('{"id":', _ids(corpus), ',"text":"', _escaped(corpus.documents["text"]), '","label":['),
        *(joined(each, span_edges(corpus), ","), "]", _other_fields(corpus, "label"), _version(job) + "}\n"),
    )
    return as_pieces(rows)


def _in_utf16(corpus: Corpus) -> Array:
    """The spans' starts and ends as doccano's editor counts them."""
    offsets = np.stack([to_numpy(corpus.spans[name]) for name in ("start", "end")])
    edges, texts = span_edges(corpus), corpus.documents["text"]
    for doc in np.flatnonzero(matches(texts, r"[\x{10000}-\x{10FFFF}]") & (np.diff(edges) > 0)).tolist():
        own = offsets[:, edges[doc] : edges[doc + 1]]
        own[:] = np.vectorize(Ruler(texts[doc].as_py(), "utf16").from_points)(own)
    return offsets


def render_label_studio(corpus: Corpus, job: Job, notes: Notes) -> pa.Table:
    """Tasks for a project with the default controls, ``label`` and ``text``. Each starts with a comma."""
    spans, edges = corpus.spans, span_edges(corpus)
    number = np.arange(len(spans)) - edges[to_numpy(spans["doc"])]
    each = concatenated(
        *(
            '{"id":"s',
            numerals(number),
            '","from_name":"label","to_name":"text","type":"labels","value":{"start":',
        ),
        *(spans["start"], ',"end":', spans["end"], ',"text":"', _escaped(corpus.span_texts(spans))),
        *('","labels":["', _escaped(spans["label"]), '"]}', _scores(spans), "}"),
    )
    rows = concatenated(
        *(',\n{"data":{"id":', _ids(corpus), ',"text":"', _escaped(corpus.documents["text"]), '"'),
        *(
            _other_fields(corpus),
            '},"predictions":[{"result":[',
            joined(each, edges, ","),
            "]" + _version(job) + "}]}",
        ),
    )
    return as_pieces(rows)
