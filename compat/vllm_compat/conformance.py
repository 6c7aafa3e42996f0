"""`vllm-compat verify` as tests: `pytest --pyargs vllm_compat.conformance`.

Use it to have each scenario as a test of your own suite, with your project's settings for `verify`.
One run of `verify` serves all the selected tests, also across pytest-xdist's workers. A scenario
that your backend refuses is skipped, if `basic` has passed.

    # In tests/test_conformance.py.
    from vllm_compat.conformance import *
"""

import fcntl
import hashlib
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from ._tools.cli.reports.verification import details
from ._tools.verify.command import chosen_scenarios, project_settings
from ._tools.verify.records import FAILED, PASSED, REFUSED
from ._tools.verify.scenarios import BASIC

__all__ = ["test_vllm_conformance", "vllm_conformance_results"]

_NAMES = [each.name for each in chosen_scenarios(project_settings())]


@pytest.fixture(scope="session")
def vllm_conformance_results(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory
) -> dict[str, dict[str, Any]]:
    """One run serves all the selected tests, since scenarios share engines."""
    selected = [
        str(item.callspec.params["scenario"])
        for item in request.session.items
        if isinstance(item, pytest.Function) and item.function is test_vllm_conformance
    ]
    command = [sys.executable, "-m", "vllm_compat", "verify", "--format", "json"]
    command += ["--scenario", ",".join(selected)]
    folder, run_id = tmp_path_factory.getbasetemp(), ""
    if worker := getattr(request.config, "workerinput", None):  # pytest-xdist's
        folder, run_id = folder.parent, worker["testrunuid"]
    key = hashlib.sha256(json.dumps([run_id, command]).encode()).hexdigest()
    output = _run_once(command, request.config.invocation_params.dir, folder / f"verify-{key}.json")
    if not output["stdout"]:
        pytest.fail(output["stderr"], pytrace=False)
    report = json.loads(output["stdout"])
    results = {each["name"]: each for each in report["scenarios"]}
    idle = [each for each in report.get("required", ()) if not each["passed"]]
    for each in results.values():
        if idle and each["status"] != FAILED:  # then it says nothing of that plugin
            message = f"The plugin {idle[0]['name']}: {idle[0]['message']}"
            each.update(status=FAILED, message=message, place=None, findings=[])
    return results


def _run_once(command: list[str], cwd: Path, shared: Path) -> dict[str, str]:
    """The first worker to come runs it, and the others wait for its output."""
    with shared.open("a", encoding="utf-8") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if not shared.stat().st_size:
            done = subprocess.run(
                command, cwd=cwd, capture_output=True, encoding="utf-8", errors="replace"
            )
            json.dump({"stdout": done.stdout, "stderr": done.stderr}, file)
    output: dict[str, str] = json.loads(shared.read_bytes())
    return output


@pytest.mark.parametrize("scenario", _NAMES)
def test_vllm_conformance(
    scenario: str, vllm_conformance_results: dict[str, dict[str, Any]]
) -> None:
    result = vllm_conformance_results[scenario]
    if result["status"] == PASSED:
        return
    if result["status"] == REFUSED and vllm_conformance_results[BASIC.name]["status"] == PASSED:
        pytest.skip(f"Refused by the backend: {result['message']}")
    pytest.fail("\n".join([result["message"], *details(result)]), pytrace=False)
