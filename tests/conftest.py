import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# A kernel's first call compiles it, so no deadline.
settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=50,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora."""
    if not os.environ.get("NERC_CORPORA"):
        pytest.skip("NERC_CORPORA does not name the folder of public corpora")
    return Path(os.environ["NERC_CORPORA"]).resolve()


@pytest.fixture
def browser():
    """Headless Chromium. While it is open an event loop runs in this thread, which would upset flows."""
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
