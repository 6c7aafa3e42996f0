"""A plugin that refuses every release but its own gets errors and safe fixes for a newer one."""

from pathlib import Path

PLUGIN = """\
import vllm

def _insist_on_the_pin():
    if vllm.__version__ != "0.11.0":
        raise RuntimeError("This plugin is for vLLM 0.11.0.")

def register():
    _insist_on_the_pin()
    from vllm.utils import get_ip
    get_ip()
"""


def test_an_upgrade_past_the_pin_fails_until_it_is_fixed(command, project):
    project({"plugin.py": PLUGIN})
    upgrade = ("check", "plugin.py", "--vllm", "0.20.0", "--since", "0.11.0")
    result = command(*upgrade, "--format", "json")
    found = [(each["severity"], each["fixable"]) for each in result.json["findings"]]
    assert (result.status, found) == (1, [("error", "safe")])
    assert command(*upgrade, "--fix").status == 0
    assert "from vllm.utils import get_ip" not in Path("plugin.py").read_text("utf-8")
