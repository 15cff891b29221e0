import pytest

import nerc
from nerc.errors import UserError
from nerc.rules.language import recognise_language
from nerc.sample import sample_path


@pytest.mark.parametrize("lang", ["en", "es"])
def test_the_sample_is_a_clean_corpus_in_its_language(lang):
    corpus = nerc.read(sample_path(lang))
    assert corpus.labels == ["LOC", "MISC", "ORG", "PER"]
    assert len(corpus.sentence_edges) > 200
    assert recognise_language(corpus) == lang
    assert corpus.spans_at(*corpus.token_ranges(corpus.spans), corpus.spans["label"]).equals(corpus.spans)


def test_another_language_is_refused():
    with pytest.raises(UserError, match="en and es, not in nl"):
        sample_path("nl")
