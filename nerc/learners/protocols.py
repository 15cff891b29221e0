"""What a model needs of its learner."""

from typing import Protocol

import pyarrow as pa

from nerc.features.features import Features


class Predictor(Protocol):
    """What training leaves: a ``@storable`` dataclass, which need not import scikit-learn to tag."""

    def predict(self, features: Features) -> pa.Table:
        """Spans in order and without overlaps, each with a ``score`` from 0 to 1.

        It reads neither ``features.corpus.spans`` nor any column that raw text would lack.
        """
        ...


class Learner(Protocol):
    """A scikit-learn estimator over ``Features``, whose gold spans are ``features.corpus.spans``."""

    predictor_: Predictor

    def fit(self, features: Features) -> "Learner": ...
