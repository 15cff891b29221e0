import pytest

import nerc
from nerc.formats import source_files, sources

FOUND = [("Mira", "PER"), ("Skarn", "LOC")]


@pytest.mark.parametrize(
    "text, first, second",
    [
        ("Dear\r\nMira\r\nof Skarn", 6, 15),
        ("Dear\r\nMira\r\nof Skarn", 5, 13),
        ("Dear\nMira\nof Skarn", 6, 15),
        ("\ufeffDear Mira of Skarn", 6, 14),
        ("\ufeffDear Mira of Skarn", 5, 13),
        ("🚀 Mira of Skarn", 3, 11),
    ],
)
def test_brat_offsets_follow_the_quoted_text(text, first, second, read, entities, warned, tmp_path):
    (tmp_path / "a.txt").write_bytes(text.encode())
    corpus = read(f"T1\tPER {first} {first + 4}\tMira\r\nT2\tLOC {second} {second + 5}\tSkarn\r\n", "a.ann")
    assert entities(corpus) == FOUND and "moved" not in warned(corpus)


def test_a_brat_folder_leaves_out_what_is_not_annotated(tmp_path, warned):
    files = {
        "d10.txt": "Odo",
        "d10.ann": "T1\tPER 0 3\tOdo",
        "d2.txt": "none",
        "d2.ann": "",
        "todo.txt": "Pell",
    }
    for name, content in {**files, "README.txt": "", "annotation.conf": "", ".DS_Store": ""}.items():
        (tmp_path / name).write_text(content)
    corpus = nerc.read(tmp_path)
    assert corpus.documents["id"].to_pylist() == ["d2", "d10"] and "todo.txt" in warned(corpus)
    assert sorted(path.name for path in source_files(tmp_path)) == sorted(files)
    assert len(nerc.read(tmp_path / "d*.txt")) == 2
    assert len(nerc.read(tmp_path, annotations=False)) == 3


def test_brat_needs_its_text(read):
    with pytest.raises(nerc.UserError, match=r"a.ann: .*\.txt"):
        read("T1\tPER 0 3\tOdo", "a.ann")


@pytest.mark.parametrize(
    "markup",
    [
        '<ENAMEX TYPE="PER">Mira</ENAMEX> & R&D <x> <ENAMEX TYPE="LOC">Skarn</ENAMEX>',
        "<enamex id=1 type='PER'>Mira</enamex> &amp; R&D &lt;x> <TIMEX\nTYPE=LOC>Skarn</TIMEX>",
        "<DOC>\r\n<DOCNO> 1 </DOCNO>\r\n<TEXT>\r\n"
        '<b_enamex type="PER" alt="a > b">Mira<e_enamex> &AMP; R&D <x> '
        '<!-- note --><b_numex type="LOC">Skarn<e_numex>\r\n</TEXT>\r\n</DOC>\r\n',
    ],
)
def test_sgml_gives_text_and_entities(markup, read, entities):
    corpus = read(markup)
    assert entities(corpus) == FOUND and corpus.documents["text"].to_pylist() == ["Mira & R&D <x> Skarn"]


def test_an_unclosed_element_changes_no_other(read, entities, warned):
    corpus = read(
        '<DOC>\n<ENAMEX TYPE="X">Odo met\n<ENAMEX TYPE="PER">Mira</ENAMEX>\n</DOC>\n'
        '<DOC>\nin</TIMEX> <ENAMEX TYPE="LOC">Skarn</ENAMEX></DOC>'
    )
    assert entities(corpus) == FOUND
    assert "line 2 (ENAMEX 'X')" in warned(corpus) and "line 6" in warned(corpus)


def test_deep_nesting_is_refused_but_many_unclosed_elements_are_not(read):
    with pytest.raises(nerc.UserError, match="more than 100 elements"):
        read('<ENAMEX TYPE="X">' * 10_000)
    assert len(read('<DOC><ENAMEX TYPE="X">a</DOC>' * 200)) == 200


@pytest.mark.parametrize(
    "text",
    [
        "I think so.\nI do.",
        "Vitamin B helps\n",
        "O Brasil venceu\nO Chile perdeu\nO Peru empatou\n",
        "Odo\nPell\nMira\n",
        "Send an e-mail",
        "Plan B",
        "The U-boat sank",
        "[1] Odo, 2020",
        "word, text and more\nthen prose",
    ],
)
def test_prose_is_not_taken_for_columns(text, read):
    assert read(text).documents["text"].to_pylist() == [text.rstrip("\n")]


def test_blank_lines_separate_texts(read):
    corpus = read("\n\nOdo rows.\r\nPell too.\r\n \r\n\r\n  Mira sails.\n\n")
    assert corpus.documents["text"].to_pylist() == ["Odo rows.\r\nPell too.", "  Mira sails."]
    assert corpus.documents["line"].to_pylist() == [3, 7]
    assert len(read("Odo rows.\r\rPell too.\r")) == 2


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "huge.conll", "wb") as file:
        file.truncate(sources.MAX_FILE_BYTES + 1)
    with pytest.raises(nerc.UserError, match="limit of 1,024 MiB"):
        nerc.read(tmp_path / "huge.conll")


def test_a_long_document_on_one_line_is_read(read, entities):
    unit, count = "Íñigo rows to the far shore every day. " * 25, 10_000
    spans = [
        {"start": n * len(unit), "end": n * len(unit) + 5, "label": "PER", "text": "Íñigo"}
        for n in range(count)
    ]
    assert entities(read([{"text": unit * count, "spans": spans}])) == [("Íñigo", "PER")] * count
