from html.parser import HTMLParser

from hypothesis import given
from hypothesis import strategies as st

import nerc
from nerc.corpus import Corpus, span_table
from nerc.review.highlight import PREVIEW_DOCUMENTS, around, pieces

MARKUP = '<img src=x onerror="alert(1)"> & {{ 7*7 }} $x$'


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 5)), max_size=5))
def test_pieces_are_the_text_even_when_spans_nest_or_cross(extents):
    spans = [{"start": start, "end": start + length, "label": "A"} for start, length in sorted(extents)]
    assert "".join(piece.text for piece in pieces("abcdefghijklmn", spans)) == "abcdefghijklmn"


@given(st.text("ab \n", min_size=1, max_size=40), st.data())
def test_an_excerpt_holds_its_span_at_the_offset_that_it_gives(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    excerpt, offset = around(text, start, end, 6)
    assert excerpt[start - offset : end - offset] == text[start:end]


def test_an_excerpt_is_cut_between_words_and_says_so():
    assert around("alpha beta gamma delta omega", 11, 16, 8)[0] == "… beta gamma delta …"
    assert around("beta gamma delta", 5, 10, 8)[0] == "beta gamma delta"


def test_a_notebook_shows_what_a_model_finds(model):
    shown = Parsed(model.show("Miriam Okonjo flew to London.")._repr_html_())
    assert [attrs["data-label"] for tag, attrs in shown.tags if tag == "mark"] == ["PER", "LOC"]
    assert "Miriam Okonjo flew to London." in shown.text


def test_a_notebook_shows_only_the_start_of_a_large_corpus():
    html = Corpus.from_texts(["word " * 10_000] * 500)._repr_html_()
    assert len(html) < 30_000 and f"500 documents with 0 entities; the first {PREVIEW_DOCUMENTS}" in html


def test_text_and_types_stay_text_in_a_notebook():
    shown = Parsed(Corpus.from_texts([MARKUP], span_table([0], [0], [4], [MARKUP]))._repr_html_())
    assert {tag for tag, _ in shown.tags} == {"style", "div", "mark"} and MARKUP in shown.text


def test_a_page_of_highlighted_text(tmp_path, open_page):
    corpus = Corpus.from_texts(
        [f"Zoë 😀 {MARKUP}"], span_table([0, 0], [0, 6], [3, 10], ["PER", MARKUP], [0.5, 1])
    )
    nerc.write(corpus, tmp_path / "out.html")
    page = open_page(tmp_path / "out.html")
    assert page.locator(".nerc-text").all_inner_texts() == [f"Zoë 😀 {MARKUP}"]
    assert page.locator("mark").all_inner_texts() == ["Zoë", "<img"]
    assert page.locator("mark").first.get_attribute("title") == "score 0.50"
