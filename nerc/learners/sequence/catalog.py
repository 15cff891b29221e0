"""The sequence models that ``--models`` can name."""

from typing import Any

from sklearn.utils import check_scalar

from nerc.learners.sequence.learners import Ensemble, StructuredSVM, WindowNetwork
from nerc.settings import Settings

_LIMITS = {
    "passes": (int, 2, 1000),
    "margin": ((int, float), 1, 10_000),
    "dropout": ((int, float), 0, 0.9),
    "width": (int, 1, 1024),
    "hidden": (int, 1, 4096),
    "random_state": (int, 0, None),
}


def svm(settings: Settings) -> StructuredSVM:
    return _configured(StructuredSVM(random_state=settings.seed), settings.options.get("svm", {}))


def mlp(settings: Settings) -> WindowNetwork:
    return _configured(WindowNetwork(random_state=settings.seed), settings.options.get("mlp", {}))


def ensemble(settings: Settings) -> Ensemble:
    return Ensemble(members=[("svm", svm(settings)), ("mlp", mlp(settings))])


def _configured(learner: Any, options: dict[str, Any]) -> Any:
    learner.set_params(**options)
    for name, value in options.items():
        kind, least, most = _LIMITS[name]
        check_scalar(value, name, kind, min_val=least, max_val=most)
    return learner


MODELS = {"svm": svm, "mlp": mlp, "ensemble": ensemble}
