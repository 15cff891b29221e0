"""Prefect flows, their deployments, and the servers that they run against."""

import nerc.tasks  # noqa: F401  (turns telemetry off before anything here imports Prefect)
