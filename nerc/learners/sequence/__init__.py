"""Sequence taggers: a score per token and BIOES tag, decoded under the legal transitions."""
