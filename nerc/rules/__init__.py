"""The handcrafted tagger: word lists, a grammar, and the short forms of names seen earlier."""

from nerc.rules.tagger import Rules

__all__ = ["Rules"]
