import subprocess
import sys

import pytest

import vllm_compat
from vllm_compat._shims.registry import BASE_CLASSES, SHIMS, SUBJECTS


def test_importing_loads_and_prints_nothing():
    program = (
        "import sys; before = set(sys.modules); import vllm_compat\n"
        "print(*sorted(set(sys.modules) - before - {'__future__'}))"
    )
    run = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert run.stderr == ""
    assert {name.split(".")[0] for name in run.stdout.split()} == {"vllm_compat"}


@pytest.mark.parametrize("name", vllm_compat.__all__)
def test_without_vllm_a_name_loads_or_says_that_vllm_is_missing(name):
    of_torch = {"MoEOutput", "RequestPooler", "SampledStep", "TorchSampler"}
    if name in {*BASE_CLASSES, "CompilationTimes", *of_torch}:
        with pytest.raises(vllm_compat.MissingNameError, match="vLLM is not installed"):
            getattr(vllm_compat, name)
    elif name.endswith("Error"):
        assert issubclass(getattr(vllm_compat, name), vllm_compat.CompatError)
    else:
        assert getattr(vllm_compat, name).__doc__


def test_each_shim_has_one_subject_and_exports_its_bases():
    assert sorted(shim.name for shims in SUBJECTS.values() for shim in shims) == list(SHIMS)
    for shim in SHIMS.values():
        assert {base.name for base in shim.bases} <= set(shim.exports)
