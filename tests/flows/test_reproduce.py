import pytest

from nerc.cli.main import main
from nerc.cli.reproduce import describe
from nerc.tasks.tracking import connected


@pytest.mark.system
def test_both_papers_tables_are_printed_and_logged(session, corpus, write_corpus, tmp_path):
    from nerc.flows.reproduce import reproduce

    petasis = reproduce("petasis", corpus, folds=2)
    solorio = reproduce("solorio", corpus, test=write_corpus(tmp_path / "test.conll", seed=1), folds=2)
    assert [table["title"][:7] for table in solorio["tables"]] == ["Table 2", "Table 4"]
    assert "83.86" in "\n".join(describe(solorio))
    assert solorio["metrics"]["test/solorio-features-nee/strict/f1"] > 0.9
    with connected() as client:
        for summary in (petasis, solorio):
            assert client.get_run(summary["run_id"]).data.metrics == pytest.approx(summary["metrics"])
        assert {file.path for file in client.list_artifacts(petasis["run_id"])} == {"rules", "tables.md"}


def test_a_corpus_without_persons_is_refused_before_any_server_starts(no_workspace, tmp_path, capsys):
    (tmp_path / "drugs.conll").write_text("".join(f"take O\npill{n} B-DRUG\n\n" for n in range(40)))
    assert main(["reproduce", "petasis", "drugs.conll"]) == 2
    assert "needs types such as PER and ORG. It has: DRUG." in capsys.readouterr().err
    assert not (no_workspace / "prefect").exists()
