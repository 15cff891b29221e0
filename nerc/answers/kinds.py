"""What a tagger's own type names mean to a question."""

import re
from functools import cache

VALUES = ("date", "time", "money", "percent", "quantity")
_WORDS = {
    "person": "per pers person persons people persona patient paciente author autor",
    "organisation": "org organization organisation organizacion corporation company empresa group "
    "institution institucion university universidad hospital",
    "location": "loc location gpe geo fac facility place lugar country city pais territorio "
    "ciudad provincia street calle",
    "other": "misc",
    "date": "date dates fecha fechas",
    "time": "time hora",
    "money": "money dinero",
    "percent": "percent percentage porcentaje",
    "quantity": "quantity cardinal number cantidad",
}


@cache
def kind_of(label: str) -> str | None:
    """The kind that a type's name or its first or last word stands for (PER, creative-work, FECHAS)."""
    words = re.split(r"[\W_]+", label.lower())
    for kind, known in _WORDS.items():
        # PHONE_NUMBER is no quantity.
        ends = words[:1] if kind == "quantity" and len(words) > 1 else (words[0], words[-1])
        if any(word in known.split() for word in ends):
            return kind
    return None
