import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nerc

TEXT = "🚀 Mira sails\r\nto Skarn"
FOUND = [("Mira", "PER"), ("Skarn", "LOC")]
POINTS, UTF16, GRAPHEMES = [(2, 6), (17, 22)], [(3, 7), (18, 23)], [(2, 6), (16, 21)]
NAMES = ["O", "B-PER", "I-PER"]


def objects(offsets=POINTS, names=("start", "end", "label")):
    return [dict(zip(names, (*at, label))) for at, (_, label) in zip(offsets, FOUND)]


def triples(offsets):
    return [[*at, label] for at, (_, label) in zip(offsets, FOUND)]


def regions(offsets=POINTS):
    return [
        {"start": s, "end": e, "text": text, "labels": [label]}
        for (s, e), (text, label) in zip(offsets, FOUND)
    ]


def annotation(offsets=POINTS, **more):
    return {"result": [{"type": "labels", "value": region} for region in regions(offsets)], **more}


RECORDS = {
    "nerc": {"text": TEXT, "spans": objects()},
    "offsets as text": {"text": TEXT, "spans": objects([("2", "6"), (17.0, 22.0)])},
    "upper-case field": {"Text": TEXT, "entities": objects(names=("start", "end", "type"))},
    "doccano": {"text": TEXT, "label": triples(UTF16), "Comments": []},
    "old doccano": {"text": TEXT, "labels": triples(UTF16)},
    "doccano with relations": {
        "text": TEXT,
        "entities": objects(UTF16, ("start_offset", "end_offset", "label")),
        "relations": [{"from_id": 1, "to_id": 2}],
    },
    "doccano in code points": {"text": TEXT, "label": triples(POINTS)},
    "doccano in graphemes": {"text": TEXT, "label": triples(GRAPHEMES)},
    "Label Studio": {
        "data": {"text": TEXT},
        "annotations": [annotation()],
        "predictions": [annotation(UTF16)],
    },
    "old Label Studio": {"data": {"ner": TEXT}, "completions": [annotation(UTF16)]},
    "Label Studio, ground truth": {
        "data": {"text": TEXT},
        "annotations": [annotation(ground_truth=True), {"result": []}, {"result": [], "was_cancelled": True}],
    },
    "Label Studio, flat": {"text": TEXT, "names": regions(), "annotator": 1, "annotation_id": 4},
    "Prodigy": {
        "text": TEXT,
        "spans": [*objects(), {**objects([(7, 12)])[0], "answer": "reject"}],
        "answer": "accept",
    },
    "spaCy pair": [TEXT, {"entities": triples(POINTS)}],
    "tokens": {"tokens": ["Mira", "to", "Skarn"], "ner_tags": ["B-PER", "O", "B-LOC"]},
    "GLiNER": {"tokenized_text": ["Mira", " ", "to", "Skarn"], "ner": [[0, 0, "PER"], [3, 3, "LOC"]]},
}
CONTAINERS = {
    "lines": lambda record: f"{json.dumps(record)}\n\n" * 2,
    "array": lambda record: json.dumps([record] * 2),
    "indented array": lambda record: json.dumps([record] * 2, indent=1),
    "array with a record per line": lambda record: f"[{json.dumps(record)},\n{json.dumps(record)}]",
    "indented records": lambda record: f"{json.dumps(record, indent=1)}\n" * 2,
    "wrapped": lambda record: json.dumps({"classes": ["PER"], "annotations": [record] * 2}),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("tool", RECORDS)
def test_every_export_gives_the_same_entities(tool, container, read, entities):
    assert entities(read(CONTAINERS[container](RECORDS[tool]), "export.json")) == FOUND * 2


def test_only_accepted_prodigy_tasks_are_read(read, warned):
    corpus = read([{"text": a, "answer": a, "_task_hash": 1} for a in ("accept", "reject", "ignore")])
    assert corpus.documents["text"].to_pylist() == ["accept"] and corpus.notes["labelled"]
    assert "2 records left out" in warned(corpus)


def test_text_to_be_tagged_keeps_every_record(read):
    records = [
        {"text": "a", "answer": "reject", "spans": "junk"},
        {"id": 3, "data": {"text": "b"}, "annotations": []},
    ]
    assert read(records, annotations=False).documents["text"].to_pylist() == ["a", "b"]


def test_ids_and_other_fields_carry_through(read, tmp_path):
    records = [
        {"id": 2**70, "text": "a", "spans": [], "meta": {"n": [1.5]}, "label": "news"},
        {"id": "007", "text": "", "spans": []},
    ]
    nerc.write(read(records), tmp_path / "out.jsonl")
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == records


def one(*spans):
    """A record with these spans, among enough good ones for it to count as an odd row."""
    fields = ("start", "end", "label", "text")
    good = {"text": "Odo", "spans": [{"start": 0, "end": 3, "label": "OK"}]}
    return [
        {"text": "Mira sails to Skarn", "spans": [dict(zip(fields, span)) for span in spans]},
        *[good] * 9,
    ]


@pytest.mark.parametrize(
    "spans, found, warning",
    [
        ([(4, 11, "X")], ["sails"], "1 span trimmed"),
        ([(4, 5, "X")], [], "over no text"),
        ([(0, 4, "X"), (0, 5, "X")], ["Mira"], "1 repeated span"),
        ([(14, 40, "X")], [], "span 14-40 does not lie within"),
        ([(4, 0, "X")], [], "span 4-0 does not lie within"),
        ([(2**40, 2**70, "X")], [], "does not lie within"),
        ([(0, 4, " ")], [], "without a type"),
        ([(12, 17, "X", "Skarn")], ["Skarn"], "1 span moved"),
        ([(0, 4, "X", "Pell")], [], "covers 'Mira', but the file quotes 'Pell'"),
    ],
)
def test_each_repair_is_reported_with_its_line(spans, found, warning, read, entities, warned):
    corpus = read(one(*spans))
    assert [text for text, label in entities(corpus) if label != "OK"] == found
    assert warning in warned(corpus) and "line 1" in warned(corpus)


@pytest.mark.parametrize(
    "content, message",
    [
        ('{"text": "a"}\n{"text": "b\n', "line 2: this is not valid JSON"),
        ('{"text": "a\n{"text": "b"}\n', "line 1: this is not valid JSON"),
        (b'{"text": "a"}\n{"text": "\xe9"}\n', "line 2: .*--encoding"),
        ('{"text": "a"}\n'.encode("utf-16"), "line 1: .*--encoding"),
        ('{"text": "a", "x": ' + "[" * 5000 + "]" * 5000 + "}\n", "nested deeper than the limit"),
        ("[" * 100_000, "nested deeper than the limit"),
        ([{"text": None}], "must be a string, not null"),
        ([{"title": "a"}], "no field 'text'.*--text-field"),
        ([{"text": "a"}, 7], "line 2: a record must be an object"),
        ([{"text": "a", "spans": [{"start": 0}]}], "needs a start, an end and a label"),
        ([{"text": "a", "spans": [{"start": 0.5, "end": 1, "label": "X"}]}], "whole numbers"),
        ([{"text": "a", "spans": "0-1"}], "spans must be a list"),
        (one((14, 40, "X"))[:1], "span 14-40 does not lie within"),
        (one(*[(0, 4, f"T{n}") for n in range(101)]), "101 deep"),
        ([{"tokens": ["a", "b"], "ner_tags": ["O"]}], "2 tokens and 1 tags"),
        ([{"tokens": ["a", None], "ner_tags": ["O", "O"]}], "one is null"),
        ("", "it is empty"),
        ([{"text": "a", "answer": "ignore"}], "all 1 records are skipped"),
        (b"PK\x03\x04\0\0", "save the sheet as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_bad_input_gets_its_cause(content, message, read):
    with pytest.raises(nerc.UserError, match=message):
        read(content, "bad.jsonl")


def test_another_encoding_is_read_when_named(read):
    for encoding in ("utf-16", "cp1252"):
        assert (
            read('{"text": "Íñigo"}\n'.encode(encoding), encoding=encoding).documents["text"][0].as_py()
            == "Íñigo"
        )


def test_a_type_is_one_type_however_its_accents_are_stored(read):
    assert read(one((0, 4, "AÑO"), (5, 10, "AN\u0303O"))).labels == ["AÑO", "OK"]


def test_half_an_emoji_keeps_its_place(read, entities, warned):
    corpus = read([{"text": "\ud83d Odo 🚀", "spans": [{"start": 2, "end": 5, "label": "PER"}]}])
    assert entities(corpus) == [("Odo", "PER")] and "UTF-16 pair" in warned(corpus)


def test_hugging_face_names_come_from_the_dataset(read, entities, tmp_path):
    features = {"ner_tags": {"feature": {"names": NAMES, "_type": "ClassLabel"}, "_type": "List"}}
    records = [{"tokens": [], "ner_tags": []}, {"tokens": ["Odo", "Pell", "rows"], "ner_tags": [1, 2, 0]}]
    table = pa.Table.from_pylist(
        records, metadata={"huggingface": json.dumps({"info": {"features": features}})}
    )
    pq.write_table(table, tmp_path / "train.parquet")
    corpus = nerc.read(tmp_path / "train.parquet")
    assert entities(corpus) == [("Odo Pell", "PER")] and len(corpus) == 2
    with pytest.raises(nerc.UserError, match="line 2: the tag '2' has no name"):
        read(records, labels=NAMES[:2])
    (tmp_path / "dataset_info.json").write_text(json.dumps({"features": features}))
    assert entities(read(records)) == [("Odo Pell", "PER")]


def test_parquet_may_have_a_token_per_row(entities, tmp_path):
    pq.write_table(
        pa.table({"sent": [1, 1, 2], "word": ["Odo", "rows", "Pell"], "tag": ["B-X", "O", "I-X"]}),
        tmp_path / "a",
    )
    assert entities(nerc.read(tmp_path / "a")) == [("Odo", "X"), ("Pell", "X")]


def test_lists_in_a_spreadsheet_are_read(read, entities):
    assert entities(read("tokens,ner_tags\n\"['Odo', 'rows']\",\"['B-PER', 'O']\"\n", "a.csv")) == [
        ("Odo", "PER")
    ]
    assert entities(read("text,entities\nOdo rows,\"[(0, 3, 'PER')]\"\n", "a.csv")) == [("Odo", "PER")]


def test_a_table_of_texts_keeps_its_cells_as_text(read):
    corpus = read('Export\n\nID;Text;code\n7;"Odo;\n""Pell""";007\n8;NA;\n;;\n9;;x\n', "a.csv")
    assert corpus.documents["text"].to_pylist() == ['Odo;\n"Pell"', "NA", ""]
    assert corpus.documents["id"].to_pylist() == ["7", "8", "9"]
    assert json.loads(corpus.documents["fields"][0].as_py()) == {"code": "007"}


def test_a_docbin_is_read(entities, tmp_path):
    spacy = pytest.importorskip("spacy")
    doc = spacy.tokens.Doc(spacy.vocab.Vocab(), ["🚀", "Odo", "rows"], ents=["O", "B-PER", "O"])
    spacy.tokens.DocBin(docs=[doc]).to_disk(tmp_path / "a.spacy")
    assert entities(nerc.read(tmp_path / "a.spacy")) == [("Odo", "PER")]
