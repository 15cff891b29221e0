"""What a trained predictor can say about itself."""

from typing import Any


def explain(predictor: object) -> dict[str, Any]:
    """``features`` (rows of label, feature and weight) and ``rules`` (text), as JSON. Either may be empty."""
    strongest = getattr(predictor, "strongest", None)
    return {
        "features": [] if strongest is None else strongest.to_pylist(),
        "rules": getattr(predictor, "readable", str)(),
    }
