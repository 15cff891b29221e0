"""Prefect flows, their deployments, and the servers that they run against."""

import logging

import nerc.tasks  # noqa: F401  (turns telemetry off before anything here imports Prefect)

# Prefect sends what is logged under this name to its UI.
logging.getLogger("nerc").setLevel(logging.INFO)
