import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

import nerc
from nerc.arrays import strings
from nerc.formats import column_spans, schemes

WORDS = ["Mira", "Tolvane", "left", "Skarn", "", "Odo", "rows", "."]
TAGS = ["B-PER", "I-PER", "O", "B-LOC", "", "B-PER", "O", "O"]
TEXTS = ["Mira Tolvane left Skarn", "Odo rows ."]
FOUND = [("Mira Tolvane", "PER"), ("Skarn", "LOC"), ("Odo", "PER")]


def rows(template, tags=TAGS, blank=""):
    numbers = [1, 2, 3, 4, 0, 1, 2, 3]
    lines = [
        template.format(word=word, tag=tag, n=n, s=1 + (i > 4)) if word else blank
        for i, (word, tag, n) in enumerate(zip(WORDS, tags, numbers))
    ]
    return "\n".join(line for line in lines if line is not None) + "\n"


PLAIN = rows("{word} {tag}")
LAYOUTS = {
    "spaces": PLAIN,
    "tabs": rows("{word}\t{tag}"),
    "aligned": rows("  {word:10}{tag:8}"),
    "aligned with tabs": PLAIN.replace("Odo ", "Odo\t\t").replace(" ", "\t"),
    "tabs and spaces": PLAIN.replace(" O", "\tO"),
    "trailing tabs": rows("{word}\t{tag}\t", blank="\t\t"),
    "one trailing tab": rows("{word}\t{tag}").replace("B-LOC", "B-LOC\t"),
    "tag first": rows("{tag} {word}"),
    "tag in the middle": rows("{n}\t{word}\t{tag}\t-\t-"),
    "chunks": rows("{word} NNP I-NP {tag}"),
    "chunks last": rows("{word} {tag} B-NP"),
    "index without blank lines": rows("{n}\t{word}\t{tag}", blank=None),
    "sentence ids": rows("{s}\t{word}\t{tag}", blank=None),
    "ids and index": rows("s{s} {n} {word} {tag}"),
    "comments": "# source = news\n# note\n" + PLAIN.replace("\n\n", "\n\n#2\n"),
    "markup": "<s>\n" + PLAIN.replace("\n\n", "\n</s>\n<s>\n") + "</s>",
    "header": "Word Tag\n" + PLAIN,
    "header with tabs": "token\tlabel\n" + rows("{word}\t{tag}"),
    "CR": PLAIN.replace("\n", "\r"),
    "CRLF twice": PLAIN.replace("\n", "\r\r\n"),
    "joined files": "\ufeff" + PLAIN.replace("Odo", "\ufeffOdo"),
    "many blank lines": "\n\n" + rows("{word} {tag}", blank=" \n\n\t"),
    "no last line end": PLAIN.rstrip(),
    "IOB1": rows("{word} {tag}").replace("B-", "I-"),
    "BIOES": rows("{word} {tag}", ["B-PER", "E-PER", "O", "S-LOC", "", "S-PER", "O", "O"]),
    "BILOU": rows("{word} {tag}", ["B-PER", "L-PER", "O", "U-LOC", "", "U-PER", "O", "O"]),
    "bare types": PLAIN.replace("B-", "").replace("I-", ""),
    "suffixes": rows("{word} {tag}", ["PER-B", "PER-I", "O", "LOC-B", "", "PER-B", "O", "O"]),
    "underscores": PLAIN.replace("-", "_"),
    "underscore for O": PLAIN.replace(" O", " _"),
    "empty for O": rows("{word}\t{tag}").replace("\tO", "\t"),
    "comma": rows("{word},{tag}"),
    "header and semicolons": "Token;Tag\n" + rows("{word};{tag}", blank=";"),
}


@pytest.mark.parametrize("name", ["corpus.conll", "corpus.txt", "corpus"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_corpus(layout, name, read, entities, warned):
    corpus = read(LAYOUTS[layout], name)
    assert corpus.documents["text"].to_pylist() == TEXTS
    assert entities(corpus) == FOUND
    assert not warned(corpus)


def test_gzip_is_known_by_its_content(read, entities):
    assert entities(read(gzip.compress(PLAIN.encode()), "corpus.conll")) == FOUND
    with pytest.raises(nerc.UserError, match="damaged or cut off"):
        read(gzip.compress(PLAIN.encode())[:-12], "corpus.conll.gz")


@given(st.lists(st.sampled_from(["O", *(f"{p}-{t}" for p in "BIES" for t in ("A", "B-c"))]), max_size=12))
def test_tags_decode_as_seqeval_decodes_them(tags):
    found = schemes.entities(strings(tags).dictionary_encode(), [0])
    assert list(zip(found.label.to_pylist(), found.first, found.stop - 1)) == get_entities(tags)


@pytest.mark.parametrize(
    "token", ["#", "##x", '"', "'", "NA", "null", "007", "O", "B-X", "<3", "<s>", "a\u2028b", "a\xa0b", "\\"]
)
@pytest.mark.parametrize("separator", [" ", "\t"])
def test_any_token_is_text(token, separator, read, entities):
    corpus = read(f"{token} B-X\nand O\n{token} O\n\n{PLAIN}".replace(" ", separator), "corpus.conll")
    assert corpus.documents["text"][0].as_py() == f"{token} and {token}"
    assert entities(corpus) == [(token, "X"), *FOUND]


def test_a_token_may_hold_a_space(read, entities, warned):
    tabs, spaces = read("New York\tB-LOC\nwon\tO\nit\tO\n"), read("New York B-LOC\nwon O\nit O\n")
    assert entities(tabs) == entities(spaces) == [("New York", "LOC")]
    assert not warned(tabs) and "line 1 ('New York')" in warned(spaces)


def test_a_row_without_a_token_is_reported(read, entities, warned):
    corpus = read(PLAIN.replace("left O", " O"))
    assert (
        entities(corpus) == FOUND
        and "without a token left out" in warned(corpus)
        and "line 3" in warned(corpus)
    )


@pytest.mark.parametrize("tag", ["OE", "0", "B-", "PER", "I"])
def test_a_stray_tag_changes_no_other_row(tag, read, entities, warned):
    corpus = read(PLAIN.replace("left O", f"left {tag}"))
    assert (
        entities(corpus) == FOUND
        and "1 stray tag" in warned(corpus)
        and f"line 3 ('{tag}')" in warned(corpus)
    )


@pytest.mark.parametrize("row, found", [("left", 1), ("left O O", 3), ("left B-X O", 3)])
def test_a_ragged_row_is_refused(row, found, read):
    with pytest.raises(nerc.UserError, match=f"line 3: 2 columns expected and {found} found"):
        read(PLAIN.replace("left O", row))


def test_a_file_without_sentence_breaks_is_split_outside_entities(read, warned):
    corpus = read("St B-LOC\n. I-LOC\nOdo I-LOC\nfell O\n. O\n" * 300)
    assert corpus.documents["text"].to_pylist() == ["St . Odo fell ."] * 300 and "sentence breaks" in warned(
        corpus
    )


def test_documents_start_at_marks(read):
    corpus = read(f"-DOCSTART- -X- O O\n\n{PLAIN}-DOCSTART-\n{PLAIN}\n-DOCSTART- O\n")
    assert corpus.documents["text"].to_pylist() == ["\n".join(TEXTS)] * 2
    assert corpus.documents["line"].to_pylist() == [3, 12] and not corpus.continues.any()
    assert read(PLAIN).continues.tolist() == [False, True]


def test_an_inner_layer_is_reported_and_can_be_read(read, entities, warned):
    content = "1\tSkarn\tB-ORG\tB-LOC\n2\tCollege\tI-ORG\tO\n3\twon\tO\tO\n"
    assert entities(read(content)) == [("Skarn College", "ORG")]
    assert "--tag-column 3,4" in warned(read(content))
    assert entities(read(content, tag_column="3,4")) == [("Skarn College", "ORG"), ("Skarn", "LOC")]


def test_column_spans_count_from_either_end(read):
    corpus = read("Odo B-PER O\nrows O B-X\n")
    assert column_spans(corpus, 2)["label"].to_pylist() == ["PER"]
    assert column_spans(corpus, -1).equals(corpus.spans)
    with pytest.raises(nerc.UserError, match="no column 4"):
        column_spans(corpus, 4)


def test_conllu_gives_pos_lemmas_and_entities(read, entities):
    rest = "_\t_\t0\troot\t_"
    corpus = read(
        f"# newdoc\n# text = Va al Skarn\n1\tVa\tir\tVERB\t{rest}\t_\n2-3\tal\t_\t_\t_\t_\t_\t_\t_\t_\n"
        f"2\ta\ta\tADP\t{rest}\t_\n3\tel\tel\tDET\t{rest}\t_\n4\tSkarn\tSkarn\tPROPN\t{rest}\tSpaceAfter=No|name=B-LOC\n",
        "corpus.conllu",
    )
    assert corpus.tokens["lemma"].to_pylist() == ["ir", "a", "el", "Skarn"]
    assert corpus.tokens["pos"].to_pylist() == ["VERB", "ADP", "DET", "PROPN"]
    assert entities(corpus) == [("Skarn", "LOC")]


def test_one_column_of_tokens_is_valid(read):
    corpus = read("Odo\n#\nrows\n\nO\n", "tokens.conll")
    assert corpus.documents["text"].to_pylist() == ["Odo # rows", "O"] and not corpus.notes["labelled"]


def test_integer_tags_need_names(read, entities):
    content = "Odo 1\nrows 0\nhome 0\n"
    assert entities(read(content, "corpus.conll", labels="O,B-PER")) == [("Odo", "PER")]
    with pytest.raises(nerc.UserError, match="--labels"):
        read(content, "corpus.conll")


SHEET = (
    "Sentence #,Word,POS,Tag\nSentence: 1,Mira,NNP,B-PER\n,Tolvane,NNP,I-PER\n,left,VBD,O\n"
    ",Skarn,NNP,B-LOC\nSentence: 2,Odo,NNP,B-PER\n,rows,VBZ,O\n,.,.,O\n"
)
SHEETS = {
    "plain": SHEET,
    "semicolons": SHEET.replace(",", ";"),
    "tabs": SHEET.replace(",", "\t"),
    "title": "Corpus of May, second pass,,\n,,,\n" + SHEET,
    "separator line": "sep=;\n" + SHEET.replace(",", ";"),
    "upper-case header": SHEET.replace("Sentence #,Word,POS,Tag", "SENTENCE_ID, TOKEN ,POS,NER TAG"),
    "unknown header": SHEET.replace("Sentence #,Word,POS,Tag", "Lause,Sana,Luokka,Merkki"),
    "no header": SHEET.partition("\n")[2],
    "empty rows": SHEET.replace("\n,left", "\n,,,\n\n,left") + ",,,\n",
    "header again": SHEET.replace("Sentence: 2", "Sentence #,Word,POS,Tag\nSentence: 2"),
    "empty columns": "".join(f",{line},,\n" for line in SHEET.splitlines()),
    "row numbers": "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(SHEET.splitlines())),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\r\n' for line in SHEET.splitlines()),
    "other order": "tag,word,sentence_id\n" + rows("{tag},{word},{s}", blank=None),
    "plain id": "id,word,tag\n" + rows("{s},{word},{tag}", blank=None),
    "sentence text": "sentence,word,tag\n" + rows("This is no. {s} of them,{word},{tag}", blank=None),
    "notes": "word,tag,note\n" + rows("{word},{tag},").replace("B-LOC,", 'B-LOC,"a town,\nsurely"'),
}


@pytest.mark.parametrize("sheet", SHEETS)
def test_every_spreadsheet_gives_the_same_corpus(sheet, read, entities, warned):
    corpus = read(SHEETS[sheet], "corpus.csv")
    assert corpus.documents["text"].to_pylist() == TEXTS
    assert entities(corpus) == FOUND and not warned(corpus)


@pytest.mark.parametrize("separator", [",", "\t"])
@pytest.mark.parametrize("quote", ['"', '""""'])
def test_a_lone_quote_swallows_no_rows(separator, quote, read, entities):
    content = f"id,word,tag\n1,{quote},O\n1,Odo,B-PER\n1,{quote},O\n2,Skarn,B-LOC\n".replace(",", separator)
    corpus = read(content, "corpus.csv")
    assert corpus.documents["text"].to_pylist() == ['" Odo "', "Skarn"]
    assert entities(corpus) == [("Odo", "PER"), ("Skarn", "LOC")]


def test_an_unquoted_comma_is_a_token(read):
    assert read("word,tag\nOdo,B-PER\n,,O\nyes,O\n", "a.csv").documents["text"][0].as_py() == "Odo , yes"
    assert (
        read("word,pos,tag\nOdo,N,B-PER\n,,,,O\nyes,X,O\n", "a.csv").documents["text"][0].as_py()
        == "Odo , yes"
    )
