"""The same two entities, as one tool or script after another saves them."""

import json

import pytest

import nerc

TEXT = "Mira Tolvane sails to Skarn"
WORDS, TAGS = TEXT.split(), ["B-PER", "I-PER", "O", "O", "B-LOC"]
FOUND = [("Mira Tolvane", "PER"), ("Skarn", "LOC")]
SPANS = [{"start": 0, "end": 12, "label": "PER"}, {"start": 22, "end": 27, "label": "LOC"}]
VALUES = [{"start": s["start"], "end": s["end"], "labels": [s["label"]]} for s in SPANS]
RESULTS = [{"to_name": "text", "value": value} for value in VALUES]
IN_A_CELL = json.dumps(VALUES).replace('"', '""')


def rows(template, tags=TAGS, end="\n"):
    return "".join(template.format(word, tag) + end for word, tag in zip(WORDS, tags))


def prodigy(span, answer="accept"):
    return {"text": TEXT, "spans": [span], "answer": answer, "_view_id": "ner"}


FILES = {
    "zero for O.txt": rows("{} {}", ["PER", "PER", "0", "0", "LOC"]),
    "colons.txt": rows("{} {}").replace("-", ":"),
    "dashes.txt": rows("{} {}").replace("-", "\N{EN DASH}"),
    "mostly empty tags.tsv": rows("{}\t{}").replace("\tO", "\t") + "far\t\naway\t\n",
    "slashes.txt": rows("{}/{}", end=" "),
    "bars.iob": rows("{}|X|{}", end=" "),
    "short rows.csv": "Word,Tag,Comment\n" + rows("{},{}").replace("B-LOC", "B-LOC,sure"),
    "sentences.csv": f"text,labels\n{TEXT},{' '.join(TAGS)}\n",
    "commas.csv": f'sentence,word_labels\n{TEXT},"{",".join(TAGS)}"\n',
    "kaggle.csv": f'Sentence #,Sentence,Tag\nSentence: 1,{TEXT},"{TAGS}"\n',
    "numpy.csv": f"tokens,ner_tags\n{WORDS},{TAGS}\n".replace(", ", " "),
    "entities.csv": f"Text,Start,End,Label\n{TEXT},0,12,PER\nNone here,,,\n{TEXT},22,27,LOC\n",
    "label studio.csv": f'ANNOTATION_ID,ANNOTATOR,TEXT,LABEL\n1,1,{TEXT},"{IN_A_CELL}"\n',
    "named control.csv": f'annotation_id,annotator,text,names\n1,1,{TEXT},"{IN_A_CELL}"\n',
    "flat.jsonl": [{"review": TEXT, "label": VALUES, "annotator": "a b", "annotation_id": 1}],
    "task.jsonl": [{"data": {"url": "x", "review": TEXT}, "annotations": [{"result": RESULTS}]}],
    "storage.jsonl": [{"result": RESULTS, "task": {"data": {"text": TEXT}}}],
    "doccano.jsonl": [{"data": TEXT, "label": [[0, 12, "PER"], [22, 27, "LOC"]]}],
    "binary.jsonl": [prodigy(SPANS[0]), prodigy({**SPANS[0], "label": "X"}, "reject"), prodigy(SPANS[1])],
    "mentions.jsonl": [{"text": TEXT, "mentions": SPANS, "predicted": SPANS[:1]}],
    "object of lists.jsonl": [{"text": TEXT, "spans": {key: [s[key] for s in SPANS] for key in SPANS[0]}}],
    "keywords.jsonl": [{"text": TEXT, "spans": SPANS, "tags": ["I-95"]}],
    "wikiann.jsonl": [{"tokens": WORDS, "ner_tags": TAGS, "spans": ["PER: Mira Tolvane"]}],
    "strings.jsonl": [{"tokens": TEXT, "ner_tags": " ".join(TAGS)}],
    "text list.jsonl": [{"text": WORDS, "labels": TAGS}],
    "other name.jsonl": [{"tokens": WORDS, "chunks": ["B-NP"] * 5, "gold": TAGS}],
}


@pytest.mark.parametrize("name", FILES)
def test_a_dialect_reads_without_options(read, entities, name):
    corpus = read(FILES[name], name)
    assert entities(corpus) == FOUND and corpus.documents["text"][0].as_py().startswith(TEXT)


def test_label_studio_columns_keep_the_spaces_in_a_type(read, entities):
    corpus = read("-DOCSTART- -X- O\nMira -X- _ B-First Name\nrows -X- _ O\n")
    assert entities(corpus) == [("Mira", "First Name")]


def test_one_extra_cell_is_not_taken_for_part_of_a_type(read):
    with pytest.raises(nerc.UserError, match="line 5: 2 columns expected and 3 found"):
        read(rows("{} {}").replace("B-LOC", "B-LOC sure"))


def test_a_blank_token_still_opens_its_entity(read, entities):
    corpus = read("Odo\tB-PER\n \tB-PER\nPell\tI-PER\nrow\tO\n")
    assert entities(corpus) == [("Odo", "PER"), ("Pell", "PER")]


def test_nested_tags_may_share_a_cell(read, entities):
    corpus = read("Skarn B-ORG|B-LOC\nCollege I-ORG\nshuts O\n")
    assert entities(corpus) == [("Skarn College", "ORG"), ("Skarn", "LOC")]


def test_a_data_frames_empty_row_ends_a_sentence(read, warned):
    corpus = read(",Word,Tag\n0,Mira,B-PER\n1,rows,O\n2,,\n3,Odo,B-PER\n", "frame.csv")
    assert corpus.documents["text"].to_pylist() == ["Mira rows", "Odo"] and not warned(corpus)


def test_spans_of_another_text_in_the_task_are_not_applied(read, entities, warned):
    title = {"to_name": "title", "value": {"start": 0, "end": 4, "labels": ["ORG"]}}
    corpus = read([{"data": {"title": "Acme", "text": TEXT}, "annotations": [{"result": [title, *RESULTS]}]}])
    assert entities(corpus) == FOUND and "another text" in warned(corpus)


def test_a_task_that_only_points_to_its_text_is_refused(read):
    task = {"data": {"text": "/data/upload/1/5f0c1e-long-report.txt"}, "annotations": [{"result": RESULTS}]}
    with pytest.raises(nerc.UserError, match="in place of its text"):
        read([task])


def test_inclusive_ends_are_named_as_a_likely_cause(read, warned):
    assert "inclusive" in warned(read([{"text": TEXT, "spans": [[0, 11, "PER"]]}]))


@pytest.mark.parametrize(
    "name, content",
    [
        ("labels.txt", "O\nB-PER\n"),
        ("label.json", '{"B-PER": 1, "O": 0}'),
        ("id2label.json", '{"0": "O", "1": "B-PER"}'),
    ],
)
def test_a_list_of_tags_in_the_folder_names_the_integers(tmp_path, entities, warned, name, content):
    (tmp_path / name).write_text(content)
    (tmp_path / "train.jsonl").write_text('{"tokens": ["Mira", "rows"], "tags": [1, 0]}')
    corpus = nerc.read(tmp_path)
    assert entities(corpus) == [("Mira", "PER")] and not warned(corpus)


def test_a_corpus_named_like_a_list_of_tags_is_read(tmp_path, entities):
    (tmp_path / "labels.json").write_text(json.dumps([{"text": TEXT, "spans": SPANS}]))
    assert entities(nerc.read(tmp_path)) == FOUND


@pytest.mark.parametrize("name", ["spaces.tsv", "spaces.csv"])
def test_columns_under_a_tables_name_are_not_prose(read, entities, name):
    assert entities(read(rows("{} X {}"), name)) == FOUND


TO_TAG = {
    "blood.csv": f"id,text,group\n1,{TEXT},O\n",
    "road.csv": f"id,text,road\n1,{TEXT},I-95\n",
    "counts.csv": f"id,text,words,type\n1,{TEXT},5,news\n",
    "review.csv": f"id,review,stars\n1,{TEXT},5\n",
    "no header.tsv": f"1\t{TEXT}\n",
    "one column.csv": f"{TEXT}\n",
    "data.jsonl": [{"body": TEXT, "data": {"a": "b"}}],
    "tweet.jsonl": [{"full_text": TEXT, "tokens": ["a"]}],
    "strings.json": json.dumps([TEXT]),
}


@pytest.mark.parametrize("name", TO_TAG)
def test_the_text_to_tag_is_found_among_other_fields(read, name):
    assert read(TO_TAG[name], name, annotations=False).documents["text"].to_pylist() == [TEXT]


def test_prose_that_ends_in_o_is_not_columns(read):
    text = "Group O\nGroup O\nGroup A"
    assert read(text, annotations=False).documents["text"].to_pylist() == [text]


def test_two_columns_of_prose_need_a_choice(read):
    table = f"question,reply\nWho sails to Skarn,{TEXT}\n"
    with pytest.raises(nerc.UserError, match="--text-field"):
        read(table, "pairs.csv")
    assert read(table, "pairs.csv", text_field="2").documents["text"].to_pylist() == [TEXT]


def test_rows_that_a_spreadsheet_merged_are_reported(read, warned):
    corpus = read('Word;Tag\nMira;B-PER\nsaid;O\n"\tO\nOdo\tB-PER\nrows\tO\n";O\n.;O\n', "sheet.csv")
    assert "1 token of several lines" in warned(corpus) and "line 4" in warned(corpus)
