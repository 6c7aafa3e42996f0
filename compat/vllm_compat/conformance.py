"""`vllm-compat verify` as tests: `pytest --pyargs vllm_compat.conformance`.

To have them in your own suite, write `from vllm_compat.conformance import *` in a test file.
"""

import json
import subprocess
import sys
from typing import Any

import pytest

from ._tools.cli.reports.verification import details
from ._tools.cli.verifying import chosen_scenarios, project_settings
from ._tools.verify.records import PASSED, REFUSED
from ._tools.verify.scenarios import BASIC

__all__ = ["test_vllm_conformance", "vllm_conformance_results"]

_NAMES = [each.name for each in chosen_scenarios(project_settings())]


@pytest.fixture(scope="session")
def vllm_conformance_results(request: pytest.FixtureRequest) -> dict[str, dict[str, Any]]:
    """One run serves all the selected tests, since scenarios share engines."""
    selected = [
        str(item.callspec.params["scenario"])
        for item in request.session.items
        if isinstance(item, pytest.Function) and item.function is test_vllm_conformance
    ]
    command = [sys.executable, "-m", "vllm_compat", "verify", "--format", "json"]
    done = subprocess.run(
        [*command, "--scenario", ",".join(selected)],
        cwd=request.config.invocation_params.dir,
        capture_output=True,
    )
    if not done.stdout:
        pytest.fail(done.stderr.decode(errors="replace"), pytrace=False)
    return {each["name"]: each for each in json.loads(done.stdout)["scenarios"]}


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
