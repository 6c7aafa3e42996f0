import importlib
import json
import os
from collections import Counter
from pathlib import Path

import pytest
import vllm

import vllm_compat
from refusals import refusals
from support import comparison, first_use, unknown
from support.engine import generate, start, tokens
from support.releases import release_in
from vllm_compat._core.version import forget_version
from vllm_compat._shims.common.declaration import decisions
from vllm_compat._shims.registry import SHIMS
from vllm_compat._tools.doctor.survey import survey


def shapes():
    return {
        name: next(shape for shape in shim.shapes if release_in(shape.releases))
        for name, shim in SHIMS.items()
    }


@pytest.fixture(scope="module")
def all_marks():
    """A mark records its claim as its file is imported."""
    for path in Path(__file__).parent.glob("test_*.py"):
        importlib.import_module(path.stem)


@pytest.mark.usefixtures("all_marks")
@pytest.mark.parametrize("is_tagless", [False, True])
def test_each_shim_finds_the_shape_that_its_spec_gives_this_release(models, is_tagless):
    if is_tagless:
        vllm.__version__ = vllm.version.__version__ = "0.1.dev1"
        forget_version()
        with pytest.raises(vllm_compat.UnknownVersionError):
            vllm_compat.vllm_version()
    os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
    for name in vllm_compat.__all__:
        getattr(vllm_compat, name)
    llm = start(models.path("qwen2_moe"), async_scheduling=False)
    for use in first_use.USES:
        use(llm.llm_engine.engine_core.engine_core)
    assert tokens(generate(llm)) == models.expected("qwen2_moe")

    assert decisions == shapes()
    assert [status.name for status in vllm_compat.active_shims()] == list(SHIMS)
    if report := os.getenv("SHIM_REPORT"):
        Path(report).write_text(json.dumps({name: each.state for name, each in decisions.items()}))


@pytest.mark.usefixtures("all_marks")
def test_each_shim_is_compared_with_vllm_and_the_marks_agree():
    assert {cell.shim for cell in comparison.CLAIMED} == set(SHIMS)
    versions = Counter((cell.shim, cell.feature) for cell in comparison.CLAIMED)
    assert [cell for cell, count in versions.items() if count > 1] == []


@pytest.mark.usefixtures("all_marks")
def test_the_docs_list_each_refusal_that_is_tested():
    refused = [cell for cell in comparison.CLAIMED if cell.refused]
    assert refusals() == sorted((cell.shim, cell.feature, cell.refused) for cell in refused)


@pytest.mark.usefixtures("all_marks")
def test_each_record_of_each_spec_has_a_test():
    records = {(name, record.name) for name, shim in SHIMS.items() for record in shim.records}
    assert records == unknown.CLAIMED


def test_the_doctors_survey_finds_the_same():
    found = {}
    survey(found.__setitem__)
    assert found.pop("platform").endswith(".TorchPlatform")
    for name, shape in shapes().items():
        assert found.pop(name) == [shape.state, shape.description, []]
    assert [found[key] for key in found if "torch_backend" in key] == [["loaded", None]] * 2
