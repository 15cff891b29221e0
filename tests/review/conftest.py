import json

import pytest

import nerc
from nerc.sample import sample_path


@pytest.fixture(scope="session")
def sample():
    return nerc.read(sample_path())


@pytest.fixture(scope="session")
def model(sample):
    """An svm that has learned the first half of the sample."""
    return nerc.train(sample.take(range(20)), "svm", lang="en")


@pytest.fixture(scope="session")
def records():
    return lambda path: [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture
def open_page(browser):
    """Opens a file. No page may fetch anything, open a dialog or raise an error."""
    page, trouble = browser.new_page(viewport={"width": 1200, "height": 900}), []
    page.on("pageerror", trouble.append)
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def open_file(path):
        page.goto(path.as_uri())
        return page

    yield open_file
    assert not trouble
