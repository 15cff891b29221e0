"""Helping a person improve a tagger: the report, highlighted text, label errors, and what to label next."""
