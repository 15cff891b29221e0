"""Parts of speech, lemmas and noun phrases, which the papers' models read."""
