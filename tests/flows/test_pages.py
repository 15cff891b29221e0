"""A run in MLflow's own UI, reached as a user reaches it."""

import re

import pytest
from playwright.sync_api import expect

from nerc.flows.servers import claim_port


@pytest.mark.system
def test_the_link_of_nerc_serve_leads_to_a_run_whose_report_works(session, command, browser, tmp_path):
    run = command.json("train", "--models", "rules,svm", "--folds", 2, "--learning-curve")
    serve = command.start("serve", "--mlflow-port", claim_port())
    printed = ""
    while "Ready" not in printed:
        printed += (line := serve.stdout.readline())
        assert line, serve.stderr.read()
    link = re.search(r"MLflow UI +(\S+)", printed)[1]

    page, requests = browser.new_page(viewport={"width": 1500, "height": 1000}), []
    page.set_default_timeout(90_000)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(link)
    # Only the model-training view has a table of runs.
    page.locator(f"a[href*='/runs/{run['run_id']}']").first.wait_for()
    page.screenshot(path=tmp_path / "runs.png")
    page.locator(f"a[href*='/runs/{run['run_id']}']").first.click()
    page.get_by_text("cv_f1", exact=True).first.wait_for()
    page.screenshot(path=tmp_path / "run.png")
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("report.html", exact=True).first.click()

    report = page.frame_locator("iframe")
    report.locator("#verdict").wait_for()
    page.screenshot(path=tmp_path / "report.png")
    expect(report.locator("#verdict")).to_contain_text(
        f"F1 {100 * run['models'][run['best']]['cv']['f1']:.1f}"
    )
    expect(report.locator("#curve svg")).to_be_visible()
    report.locator("#errors button[data-kind=type]").click()
    kinds = report.locator("#errors .example:visible").evaluate_all(
        "rows => rows.map(row => row.dataset.kind)"
    )
    assert set(kinds) == {"type"}
    assert {url.split("/")[2] for url in requests if url.startswith("http")} == {link.split("/")[2]}

    page.close()
    serve.terminate()
    command.finish(serve)
