"""The templates in ``data/``. Every value is escaped, so corpus text stays text."""

import os
import zlib
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

_HUES = {"PER": 35, "LOC": 130, "ORG": 205, "MIS": 285, "DAT": 175, "MON": 65}


def hue(label: str) -> int:
    """A type's colour, which is the same on every page."""
    usual = _HUES.get(label[:3].upper()) if label.upper() != "PERCENT" else None
    return usual or zlib.crc32(label.encode()) % 360


@cache
def template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("nerc.review", "data"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "hue": hue,
        "percent": lambda share: f"{100 * share:.1f}",
        "basename": os.path.basename,
        "number": lambda count: f"{count:,}",
    }
    return environment.get_template(name)
