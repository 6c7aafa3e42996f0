"""`doctor` loads the classes that the platform names, with no model and no network."""

import json
import subprocess
import sys

import pytest
from vllm.platforms import current_platform

from support.releases import IS_THOROUGH
from torch_backend.platform import TorchPlatform
from vllm_compat._tools.doctor.classes import CLASSES, ClassLoader


def rows():
    found = {}
    ClassLoader(current_platform, found.__setitem__).load_all()
    return found[CLASSES]


def failures():
    return {each["role"]: each["error"] for each in rows() if each["state"] == "failed"}


@pytest.mark.parametrize("is_refused", [False, True])
def test_a_mistyped_name_fails_wherever_the_platform_gives_it(is_refused):
    sound = TorchPlatform.check_and_update_config

    def check_and_update_config(vllm_config):
        sound(vllm_config)
        vllm_config.parallel_config.worker_cls = "torch_backend.worker.TorchWroker"
        vllm_config.scheduler_config.scheduler_cls = "torch_bakend.scheduler.TorchScheduler"
        if is_refused:
            raise ValueError("Only our own models.")

    TorchPlatform.check_and_update_config = staticmethod(check_and_update_config)
    TorchPlatform.get_attn_backend_cls = lambda *args, **kwargs: "torch_backend.atention.Backend"
    TorchPlatform.get_punica_wrapper = lambda self: "torch_backend.Punica"
    TorchPlatform.get_device_communicator_cls = lambda self: "vllm.no_such_module.Communicator"
    errors = failures()
    assert "TorchWroker" in errors.pop("worker_cls")
    assert "torch_bakend" in errors.pop("scheduler_cls")
    assert "atention" in errors.pop("get_attn_backend_cls")
    assert "Punica" in errors.pop("get_punica_wrapper")
    assert "no_such_module" in errors.pop("get_device_communicator_cls")
    assert errors == {}


def test_the_examples_classes_all_load():
    assert {each["name"]: each["state"] for each in rows()} == {
        "torch_backend.worker.TorchWorker": "loaded",
        "torch_backend.scheduler.TorchScheduler": "loaded",
        "torch_backend.scheduler.AsyncTorchScheduler": "loaded",
        "torch_backend.attention.TorchAttentionBackend": "loaded",
        "torch_backend.lora.TorchPunica": "loaded",
    }


if IS_THOROUGH:

    def test_the_command_passes_the_example(tmp_path):
        command = [sys.executable, "-m", "vllm_compat", "doctor", "--format", "json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert [each["state"] for each in json.loads(done.stdout)["classes"]] == ["loaded"] * 5
