import pytest

PLUGINS = {
    "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1",
    "mine-1.dist-info/entry_points.txt": "[vllm.general_plugins]\nkept = a:b\ndropped = a:c",
}


def test_without_vllm_it_still_lists_the_plugins(command, write_modules, monkeypatch):
    write_modules(PLUGINS)
    monkeypatch.setenv("VLLM_PLUGINS", "kept")
    result = command("doctor")
    assert result.status == 1
    assert "vLLM is not installed" in result.out
    assert (
        "dropped = a:c  filtered out by VLLM_PLUGINS\n  vllm.general_plugins: kept = a:b\n"
        in result.out
    )


@pytest.mark.parametrize(
    ("source", "cause"),
    [("import no_such_driver", "no_such_driver"), ("import os; os._exit(7)", "status 7")],
)
def test_a_vllm_that_fails_to_import(command, write_modules, source, cause):
    write_modules({"vllm/__init__.py": source, "vllm/_version.py": "__version__ = '0.99.0+cpu'"})
    report = command("doctor", "--format", "json").json
    vllm = report["vllm"]
    assert (vllm["version"], "0.99.0+cpu" in vllm["version_source"]) == ("0.99.0", True)
    assert cause in vllm["import_error"]
    assert "index add 0.99.0" in vllm["notes"][0]
    assert {each["state"] for each in report["shims"]} == {"unavailable"}
