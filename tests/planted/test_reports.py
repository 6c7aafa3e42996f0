"""What `verify` and `doctor` show of a fault, where `import vllm` itself loads the platform."""

import json
import os
import subprocess
import sys

from planted_faults import A_MOVED_NAME


def test_a_crash_shows_the_backends_line_and_its_finding(tmp_path):
    status, results = A_MOVED_NAME.verified(tmp_path)
    failure = results["long-prompt"]
    assert (status, results["basic"]["status"], failure["status"]) == (1, "passed", "failed")
    place, [finding] = failure["place"], failure["findings"]
    assert (place["source"], place["in_backend"]) == ("from vllm.utils import cdiv", True)
    assert (finding["code"], finding["line"]) == ("missing-name", place["line"])


def test_doctor_shows_a_circular_import_that_vllm_swallows(tmp_path, monkeypatch):
    metadata = tmp_path / "eager-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: eager\nVersion: 1")
    (metadata / "entry_points.txt").write_text("[vllm.platform_plugins]\neager = eager:name")
    (tmp_path / "eager.py").write_text("from vllm import LLM\n\ndef name(): return None\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    command = [sys.executable, "-m", "vllm_compat", "doctor", "--format", "json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    plugins = {each["target"]: each for each in json.loads(done.stdout)["plugins"]}
    assert (done.returncode, plugins["eager:name"]["state"]) == (1, "failed")
    assert "eager.py:1" in plugins["eager:name"]["error"]
    assert plugins["torch_backend:platform_name"]["state"] == "loaded"
