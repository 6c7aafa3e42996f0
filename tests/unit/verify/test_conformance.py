"""The scenarios as pytest's tests, with a command that only counts its runs."""

import subprocess
import sys

import reference

CONFTEST = """
import json, subprocess, time

def run(command, **options):
    with open("runs", "a") as runs:
        runs.write("run\\n")
    time.sleep(0.5)  # so that the other workers come while it runs
    scenarios = [{"name": name, "status": "passed"} for name in command[-1].split(",")]
    return subprocess.CompletedProcess(command, 0, json.dumps({"scenarios": scenarios}), "")

def pytest_collection_finish():
    subprocess.run = run
"""


def test_a_scenario_that_passed_without_the_plugin_fails(tmp_path):
    idle = '"required": [{"name": "mine", "passed": False, "message": "It is idle."}]'
    report = f'{{"scenarios": [*scenarios, {{"name": "basic", "status": "failed"}}], {idle}}}'
    (tmp_path / "conftest.py").write_text(CONFTEST.replace('{"scenarios": scenarios}', report))
    (tmp_path / "test_it.py").write_text(reference.entry("conformance").example)
    command = [sys.executable, "-m", "pytest", "-k", "spawn"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "The plugin mine: It is idle." in done.stdout


def test_verify_runs_once_for_all_workers_and_again_in_the_next_session(tmp_path):
    (tmp_path / "conftest.py").write_text(CONFTEST)
    (tmp_path / "test_it.py").write_text(reference.entry("conformance").example)
    command = [sys.executable, "-m", "pytest", f"--basetemp={tmp_path / 'temporary'}"]
    for count, workers in enumerate(["2", "0"], 1):
        done = subprocess.run([*command, "-n", workers], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stdout.decode()
        assert (tmp_path / "runs").read_text().split() == ["run"] * count
