"""A module per output format.

Each has ``render(corpus, job, notes)``, which makes a table from some documents, in any process. The tables
of a whole job are then joined in order. For a text format, their one column holds pieces of the file.
"""
