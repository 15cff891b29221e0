"""The sequence models that ``--models`` can name."""

from nerc.learners.sequence.learners import Ensemble, StructuredSVM, WindowNetwork
from nerc.settings import Settings


def svm(settings: Settings) -> StructuredSVM:
    return StructuredSVM(random_state=settings.seed).set_params(**settings.options.get("svm", {}))


def mlp(settings: Settings) -> WindowNetwork:
    return WindowNetwork(random_state=settings.seed).set_params(**settings.options.get("mlp", {}))


def ensemble(settings: Settings) -> Ensemble:
    return Ensemble(members=[("svm", svm(settings)), ("mlp", mlp(settings))])


MODELS = {"svm": svm, "mlp": mlp, "ensemble": ensemble}
