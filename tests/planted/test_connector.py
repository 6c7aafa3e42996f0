"""`kv-connector` passes the example connector, and catches what only a second engine shows."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/disk_connector"


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(EXAMPLE, tmp_path / EXAMPLE.name))


def rewrite(file, right, wrong):
    source = file.read_text("utf-8")
    assert source.count(right) == 1
    file.write_text(source.replace(right, wrong), "utf-8")


def verified(project, scenarios):
    """With the project's own settings. Each scenario's status and message, by its name."""
    command = ["-m", "vllm_compat", "verify", "--scenario", scenarios, "--format", "json"]
    path = os.pathsep.join(filter(None, [str(project), os.getenv("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, *command],
        cwd=project,
        env={**os.environ, "PYTHONPATH": path},
        stdout=subprocess.PIPE,
    )
    results = json.loads(done.stdout)["scenarios"]
    print(results)
    return {each["name"]: f"{each['status']}: {each['message']}" for each in results}


def test_a_key_that_leaves_out_the_earlier_tokens(copy):
    rewrite(copy / "disk_connector/names.py", "digest(key, list(", "digest(model, end, list(")
    results = verified(copy, "preemption,kv-connector")
    caught = results.pop("kv-connector")
    assert caught.startswith("failed") and "'two stored halves'" in caught
    assert all(each.startswith("passed") for each in results.values())


def test_a_connector_that_saves_nothing_beside_the_store_of_a_sound_run(copy):
    rewrite(copy / "pyproject.toml", "{scratch}", "store")
    scenarios = "chunked-prefill,kv-connector"
    assert all(each.startswith("passed") for each in verified(copy, scenarios).values())
    rewrite(copy / "disk_connector/connector.py", "self.mover.save(transfer)", "pass")
    results = verified(copy, scenarios)
    assert results["chunked-prefill"].startswith("passed")
    assert "got no hit" in results["kv-connector"]
