"""The MLflow face of a model: raw text in, spans out. MLflow stores this file in place of a pickle."""

import os
from typing import Any

from mlflow.models import set_model
from mlflow.pyfunc.model import PythonModel

import nerc

SPAN_FIELDS = ["start", "end", "label", "text", "score"]


class NercModel(PythonModel):
    def load_context(self, context: Any) -> None:
        # A model never runs a python: base unless whoever loads it names that base again.
        self.model = nerc.load(context.artifacts["model"], base=os.environ.get("NERC_BASE", "").split())

    # MLflow takes the signature from the hints, and has no hint for a dict of mixed values.
    def predict(self, model_input: list[str], params: Any = None):  # type: ignore[no-untyped-def, override]
        """For each text, ``{"spans": [...]}``."""
        rows: list[dict[str, Any]] = [{"spans": []} for _ in model_input]
        for span in self.model.tag(model_input).to_pylist():
            rows[span["doc"]]["spans"].append({field: span[field] for field in SPAN_FIELDS})
        return rows


set_model(NercModel())
