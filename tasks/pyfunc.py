"""The MLflow face of a model: raw text in, spans out. MLflow stores this file in place of a pickle."""

from typing import Any

import mlflow

import nerc

SPAN_FIELDS = ["start", "end", "label", "text", "score"]


class NercModel(mlflow.pyfunc.PythonModel):
    def load_context(self, context: Any) -> None:
        self.model = nerc.load(context.artifacts["model"])

    # Without hints on purpose: MLflow would take them for the model's signature.
    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        """For each text of a list or a one-column table, ``{"spans": [...]}``."""
        texts = model_input.iloc[:, 0].tolist()
        rows = [{"spans": []} for _ in texts]
        for span in self.model.tag(texts).to_pylist():
            rows[span["doc"]]["spans"].append({field: span[field] for field in SPAN_FIELDS})
        return rows


mlflow.models.set_model(NercModel())
