"""Phrase classifiers: candidate phrases, a row of features each, any classifier, then overlaps resolved."""
