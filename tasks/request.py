"""What a training run was asked to do, from flags, flow parameters and a TOML file."""

import os
import re
import tomllib
from dataclasses import asdict, dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from nerc.errors import UserError
from nerc.sample import sample_path
from nerc.settings import Settings

# What each option takes. A list may also be given as a single string.
OPTIONS: dict[str, type] = {
    **dict.fromkeys(("corpus", "test", "models", "base", "gazetteer"), list),
    **dict.fromkeys(("lang", "name", "export", "dask"), str),
    **dict.fromkeys(("vectors", "encoder", "unlabelled", "pos_corpus"), str),
    **dict.fromkeys(("folds", "workers", "seed"), int),
    **dict.fromkeys(("reading", "options"), dict),
    "learning_curve": bool,
}
_KINDS = {
    list: "a list of strings",
    str: "a string",
    int: "a whole number",
    dict: "a table",
    bool: "true or false",
}
_PATHS = ("corpus", "test", "gazetteer", "unlabelled", "export")
_PATHS_OR_NAMES = ("base", "vectors", "encoder", "pos_corpus")


@dataclass(frozen=True)
class Request:
    """The options of ``nerc train``, with defaults filled in and paths made absolute.

    With no ``corpus``, the run bootstraps from unlabelled text, or else takes the bundled sample.
    """

    name: str
    corpus: list[str]
    test: list[str]
    models: list[str]
    folds: int
    settings: Settings
    reading: dict[str, Any]
    learning_curve: bool = False
    export: str | None = None
    workers: int | None = None
    dask: str | None = None

    def __post_init__(self) -> None:
        check_name(self.name)
        if self.folds < 0 or self.folds == 1:
            raise UserError(f"--folds takes 2 or more, or 0 to skip cross-validation, not {self.folds}.")
        if self.learning_curve and not self.folds:
            raise UserError(
                "--learning-curve is measured by cross-validation, so it cannot go with --folds 0."
            )
        if self.workers is not None and self.workers < 1:
            raise UserError(f"--workers takes 1 or more, not {self.workers}.")

    @property
    def bootstraps(self) -> bool:
        """Whether there are no labels but those that the rules give the unlabelled text."""
        return not self.corpus and self.settings.unlabelled is not None

    @property
    def paths(self) -> list[str]:
        """The corpus, or else the sample."""
        return self.corpus or [str(sample_path(self.settings.lang))]

    @classmethod
    def from_options(cls, config: str | None = None, **options: Any) -> "Request":
        """Options that are not None override the ``config`` file, which overrides the defaults."""
        from nerc.models.catalog import DEFAULT_MODELS

        values = read_config(Path(config)) if config else {}
        for key, value in clean_options(options, Path.cwd()).items():
            values[key] = {**values.get(key, {}), **value} if isinstance(value, dict) else value
        settings = Settings(**{f.name: values.pop(f.name) for f in fields(Settings) if f.name in values})
        # An outside base is scored by itself too, to show what the learners add to it.
        outside = ["base"] if set(settings.base) - {"rules", "none"} else []
        listed = ",".join(values.pop("models", [*outside, *DEFAULT_MODELS])).split(",")
        models = list(dict.fromkeys(filter(None, map(str.strip, listed))))
        values = {"corpus": [], "test": [], "folds": 5, "reading": {}, **values}
        source = values["corpus"] or ([settings.unlabelled] if settings.unlabelled else [])
        values.setdefault("name", default_name(source, settings.lang))
        return cls(models=models, settings=settings, **values)

    def to_options(self) -> dict[str, Any]:
        """JSON values, from which ``from_options`` makes this request again."""
        options = asdict(self)
        options |= options.pop("settings")
        return {key: list(value) if isinstance(value, tuple) else value for key, value in options.items()}


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w.\-]{0,199}", name):
        raise UserError(f"A name takes letters, digits, dots, dashes and underscores, not {name!r}.")


def read_config(path: Path) -> dict[str, Any]:
    """The options in a TOML file. Its paths start from the file's own folder."""
    try:
        return clean_options(tomllib.loads(path.read_text("utf-8-sig")), path.absolute().parent)
    except FileNotFoundError:
        raise UserError(f"There is no config file {path}.") from None
    except ValueError as error:
        raise UserError(f"In {path}: {error}") from error


def clean_options(options: dict[str, Any], origin: Path) -> dict[str, Any]:
    """The options that were given, checked for type, with their paths made absolute from ``origin``."""
    cleaned = {}
    for given, value in options.items():
        key = given.replace("-", "_")
        if key not in OPTIONS:
            hint = "".join(f" Did you mean {close}?" for close in get_close_matches(key, OPTIONS, 1))
            raise UserError(f"Unknown option {given!r}.{hint} The options are: {', '.join(OPTIONS)}.")
        if value is None or value == []:
            continue
        kind = OPTIONS[key]
        value = [value] if kind is list and isinstance(value, str) else value
        texts: list[Any] = (
            value if kind is list and isinstance(value, list) else [value] if kind is str else []
        )
        if type(value) is not kind or not all(isinstance(text, str) for text in texts):
            raise UserError(f"{given} takes {_KINDS[kind]}, not {value!r}.")
        if "" in texts:
            raise UserError(f"{given} is given, but empty.")
        if key == "options" and not all(isinstance(table, dict) for table in options[given].values()):
            raise UserError("options takes a table for each model, such as [options.svm].")
        if key in (*_PATHS, *_PATHS_OR_NAMES):
            located = [_absolute(t, origin) if key in _PATHS else _locate(t, origin) for t in texts]
            value = located if kind is list else located[0]
        cleaned[key] = value
    return cleaned


def default_name(corpus: list[str], lang: str | None) -> str:
    """The corpus's folder and file, as in ``conll2002-esp.train``; for several, their common folder."""
    if not corpus:
        return f"sample-{lang or 'en'}"
    path = Path(os.path.commonpath(corpus))
    last = re.sub(r"(\.(conllu?|jsonl?|txt|tsv|csv|xml|gz|bz2|xz|zst|zip))+$", "", path.name)
    name = re.sub(r"[^\w.]+", "-", f"{path.parent.name}-{last}")[-190:].strip("-.") or "corpus"
    return f"{name}-corpus" if re.fullmatch(r"sample-[a-z]{2,3}", name) else name


def _absolute(path: str, origin: Path) -> str:
    return os.path.abspath(origin / os.path.expanduser(path))


def _locate(spec: str, origin: Path) -> str:
    """A spec such as ``file:PATH`` with its paths made absolute; the name of a model stays as it is."""
    prefix = next((prefix for prefix in ("file:", "spacy:", "hf:") if spec.startswith(prefix)), "")
    path = spec.removeprefix(prefix)
    if path and spec not in ("rules", "none") and os.path.exists(_absolute(path, origin)):
        return prefix + _absolute(path, origin)
    if path and prefix == "file:":
        return prefix + ",".join(_absolute(part, origin) for part in path.split(","))
    return spec
