"""`verify` and `doctor`, on the example. tests/planted has the other faults that verify catches."""

import json
import subprocess
import sys

from support.releases import IS_THOROUGH
from vllm_compat._tools.verify.command import chosen_scenarios
from vllm_compat._tools.verify.models import make_model
from vllm_compat._tools.verify.settings import VerifySettings


def python(folder, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)


if IS_THOROUGH:

    def test_the_example_passes_every_scenario_under_pytest(tmp_path):
        done = python(tmp_path, "-m", "pytest", "--pyargs", "vllm_compat.conformance")
        count = len(chosen_scenarios(VerifySettings()))
        assert f"= {count} passed in" in done.stdout, done.stdout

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
