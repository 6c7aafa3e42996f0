import pytest

from support.docs import PAGES, examples, run_examples
from support.releases import release_in


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page):
    assert run_examples(page)


def test_the_pytest_examples_pass(tmp_path, monkeypatch):
    outcomes = {}

    class Recorder:
        def pytest_runtest_logreport(self, report):
            if report.when == "call" or not report.passed:
                outcomes[report.nodeid.rpartition(":")[2]] = report.outcome

    (tmp_path / "test_manual.py").write_text("".join(examples("docs/testing.md")), "utf-8")
    monkeypatch.chdir(tmp_path)
    assert pytest.main(["-q"], plugins=[Recorder()]) == 0
    assert outcomes["test_patched"] == "passed"
    assert outcomes["test_compilation_times"] == ("passed" if release_in(">=0.20") else "skipped")
