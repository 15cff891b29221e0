"""What ``Bases`` needs of an outside tagger."""

from typing import Protocol

import pyarrow as pa

from nerc.corpus import Corpus


class Base(Protocol):
    """A ``@storable`` tagger that knows what it needs from outside the model's folder."""

    @property
    def spec(self) -> str:
        """How ``--base`` names it."""
        ...

    def require(self) -> None:
        """Raise ``UserError`` if something that it needs is missing. Runs none of the user's code."""
        ...

    def digest(self, corpus: Corpus) -> str:
        """A text that changes whenever its output for this corpus could."""
        ...

    def find(self, corpus: Corpus) -> pa.Table:
        """A span table, in any order. Of spans that overlap, the outermost is used."""
        ...
