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


SWALLOWING_VLLM = """
from importlib.metadata import entry_points

current_platform = object()
for point in entry_points(group="vllm.platform_plugins"):
    try:
        point.load()()
    except Exception:
        pass
READY = True
"""


@pytest.fixture
def doctor(command, write_modules):
    def run(group, source):
        write_modules(
            {
                "vllm/__init__.py": "",
                "vllm/_version.py": "__version__ = '0.27.1'",
                "vllm/platforms.py": SWALLOWING_VLLM,
                "mine.py": source,
                "sound.py": "def run(): ...",
                "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1",
                "mine-1.dist-info/entry_points.txt": f"[vllm.{group}]\nmine=mine:run\nz=sound:run",
            }
        )
        result = command("doctor", "--format", "json")
        return result.status, result.json

    return run


@pytest.mark.parametrize(
    ("group", "source", "cause"),
    [
        ("general_plugins", "def run():\n    raise OSError('no driver')", "no driver (at "),
        ("general_plugins", "def run():\n    raise SystemExit(3)", "SystemExit: 3"),
        ("general_plugins", "def other(): ...", "has no attribute 'run'"),
        ("platform_plugins", "def run():\n    1 / 0", "mine.py:2"),
        # It imports without a fault once vLLM has been imported.
        ("platform_plugins", "from vllm.platforms import READY\ndef run(): ...", "circular import"),
        ("logits_processors", "import no_such_package", "no_such_package"),
    ],
)
def test_a_plugins_swallowed_error_is_shown(doctor, command, group, source, cause):
    status, report = doctor(group, source)
    mine, sound = report["plugins"]
    assert (status, mine["state"], sound["error"]) == (1, "failed", None)
    assert sound["state"] == ("inactive" if group == "platform_plugins" else "loaded")
    assert cause in mine["error"]
    assert f"mine:run  failed\n    {mine['error']}" in command("doctor").out


def test_a_plugin_that_ends_python_is_named(doctor):
    status, report = doctor("general_plugins", "import os\ndef run():\n    os._exit(7)")
    assert (status, [each["state"] for each in report["plugins"]]) == (1, ["failed", "not_reached"])
    assert "status 7" in report["plugins"][0]["error"]


def test_a_plugins_code_is_checked_against_the_installed_release(doctor, command):
    assert doctor("general_plugins", "def run(): ...")[0] == 0
    later = "def run(): ...\ndef later():\n    from vllm.utils import cdiv"
    status, report = doctor("general_plugins", later)
    assert (status, [each["errors"] for each in report["packages"]]) == (1, [1, 0])
    assert "mine.py:3: vllm.utils has no cdiv." in command("doctor").out
