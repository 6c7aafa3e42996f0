"""`verify` and `doctor`, on the example. tests/planted has the other faults that verify catches."""

import json
import os
import subprocess
import sys

from planted_faults import A_MOVED_NAME

from support.releases import IS_THOROUGH, release_in
from vllm_compat._tools.verify.models import make_model
from vllm_compat._tools.verify.scenarios import SCENARIOS


def python(folder, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)


if IS_THOROUGH:

    def test_the_example_passes_every_scenario_under_pytest(tmp_path):
        done = python(tmp_path, "-m", "pytest", "--pyargs", "vllm_compat.conformance")
        assert f"= {len(SCENARIOS)} passed in" in done.stdout, done.stdout

    def test_a_folder_without_a_tokenizer_and_with_sampling_defaults_is_verified(tmp_path):
        make_model("qwen2", tmp_path / "model")
        for path in (tmp_path / "model").iterdir():
            if path.name not in ("config.json", "model.safetensors"):
                path.unlink()
        defaults = {"repetition_penalty": 1.5, "max_new_tokens": 4, "eos_token_id": [0, 9]}
        (tmp_path / "model/generation_config.json").write_text(json.dumps(defaults))
        flags = ["--model", "./model", "--engine-arg", "disable_log_stats=false"]
        flags += ["--scenario", "min-tokens,structured-output,http-server"]
        done = python(tmp_path, "-m", "vllm_compat", "verify", *flags)
        assert "4 passed, 0 failed" in done.stdout, done.stdout + done.stderr


if release_in("==0.27.*"):  # on which `import vllm` itself loads the platform's plugin

    def test_a_crash_shows_the_backends_line_and_its_finding(tmp_path):
        status, results = A_MOVED_NAME.verified(tmp_path)
        failure = results["long-prompt"]
        assert (status, results["basic"]["status"], failure["status"]) == (1, "passed", "failed")
        place, [finding] = failure["place"], failure["findings"]
        assert (place["source"], place["in_backend"]) == ("from vllm.utils import cdiv", True)
        assert (finding["code"], finding["line"]) == ("missing-name", place["line"])

    def test_doctor_shows_a_circular_import_that_vllm_swallows(tmp_path):
        metadata = tmp_path / "eager-1.dist-info"
        metadata.mkdir()
        (metadata / "METADATA").write_text("Name: eager\nVersion: 1")
        (metadata / "entry_points.txt").write_text("[vllm.platform_plugins]\neager = eager:name")
        (tmp_path / "eager.py").write_text("from vllm import LLM\n\ndef name(): return None\n")
        os.environ["PYTHONPATH"] += f"{os.pathsep}{tmp_path}"
        done = python(tmp_path, "-m", "vllm_compat", "doctor", "--format", "json")
        plugins = {each["target"]: each for each in json.loads(done.stdout)["plugins"]}
        assert (done.returncode, plugins["eager:name"]["state"]) == (1, "failed")
        assert "eager.py:1" in plugins["eager:name"]["error"]
        assert plugins["torch_backend:platform_name"]["state"] == "loaded"
