"""`--plugin`, and the differences from a record, with a made-up engine."""

import json

from fake_engine import FILES
from test_running import Verifier

POINTS = "[vllm.general_plugins]\nmine = mine:hook\nidle = idle:register"
PROJECT = {
    "vllm/__init__.py": FILES["vllm/__init__.py"]
    + """
from importlib.metadata import entry_points
for point in entry_points(group="vllm.general_plugins"):
    if point.value.startswith(("mine:", "idle:")):
        point.load()
if WAY != "skipping":
    import mine
    mine.hook()
""",
    "mine.py": f"def hook(): ...\n{FILES['mine.py']}",
    "idle.py": "def register(): ...",
    "mine-1.dist-info/entry_points.txt": POINTS,
    "pyproject.toml": '[project.entry-points."vllm.general_plugins"]\nidle = "idle:register"',
}


def test_an_idle_plugin_fails_the_run_and_a_difference_doesnt(write_modules):
    folder = write_modules({**FILES, **PROJECT})
    verifier = Verifier(folder)
    assert verifier.run("", "basic", "--plugin", "mine", "--record", "kept.json") == (0, ["passed"])
    assert "plugins loaded: idle, mine\n" in verifier.text
    assert str(folder) not in (folder / "kept.json").read_text()

    flags = ["--against", "kept.json", "--plugin", "mine"]
    assert verifier.run("skipping", "basic", *flags) == (0, ["passed"])
    assert "mine.py:1: vLLM no longer calls hook.\n" in verifier.text

    assert verifier.run("", "basic") == (1, ["passed"])
    [required] = json.loads((folder / "report.json").read_text())["required"]
    assert (required["name"], required["passed"]) == ("idle", False)
    assert "none of its code ran while requests were served" in verifier.text
