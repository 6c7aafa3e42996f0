"""`kv-connector` passes the example connector, and catches what only a second engine shows."""

import shutil
from pathlib import Path

import pytest
from running import rewrite, verify

EXAMPLE = Path(__file__).parents[2] / "examples/disk_connector"


@pytest.fixture
def copy(tmp_path):
    return Path(shutil.copytree(EXAMPLE, tmp_path / EXAMPLE.name))


def verified(project, scenarios):
    """With the project's own settings. Each scenario's status and message, by its name."""
    results = verify(project, "--scenario", scenarios).results
    return {name: f"{each['status']}: {each['message']}" for name, each in results.items()}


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
