"""The advice for a name that a checked release doesn't have yet."""

import pytest

from vllm_compat._tools.index.derive import successors
from vllm_compat._tools.index.storage import store

SCENARIO = """from vllm.work import Later, fresh, newer
import vllm.coming
def use(worker: vllm.work.Worker): worker.halt()
# file: vllm/work.py
def older(job): return job  # vLLM <3
def newer(batch, size): return [batch] * size  # vLLM >=2
def fresh(): ...  # vLLM >=3
class Later: ...  # vLLM >=2
class Worker:
    def stop(self): return 1  # vLLM <2
    def halt(self, why=None): return why  # vLLM >=2
# file: vllm/coming.py >=2
SIZE = 1
"""
ROWS = (
    "vllm.work:older\t3.0\treplaced\tvllm.work:newer\t\n"
    "vllm.work:Worker.stop\t2.0\treplaced\tvllm.work:Worker.halt\t\n"
)


@pytest.fixture
def advice(command, enter_scenario, tmp_path_factory):
    path = tmp_path_factory.mktemp("scenario") / "scenario.py"
    path.write_text(SCENARIO, "utf-8")
    enter_scenario(path)
    (store.BUNDLED / successors.FILE_NAME).write_text(successors.HEADER + ROWS, "utf-8")
    findings = command("check", ".", "--format", "json").json["findings"]
    return {each["message"]: (each["upstream"], each["remedy"]) for each in findings}


def test_a_predecessor_is_named(advice):
    upstream, remedy = advice["vllm.work has no newer."]
    assert "Before 3.0, vLLM uses vllm.work:older in its place" in upstream
    assert remedy.startswith("Read vllm.work:older, and use it where this is missing.")
    assert advice["Worker.halt doesn't exist."][1].startswith("Read vllm.work:Worker.stop,")


def test_without_one_it_is_copied_from_the_first_release_that_has_it(advice):
    for message, address, release in [
        ("vllm.work has no fresh.", "vllm.work:fresh", "3.0"),
        ("vllm.work has no Later.", "vllm.work:Later", "2.0"),
        ("The module vllm.coming doesn't exist.", "vllm.coming", "2.0"),
    ]:
        remedy = advice[message][1]
        assert remedy.startswith(f"It comes in {release}, with no known predecessor.")
        assert remedy.endswith(f"vendor {address} --from {release} --into _vllm --vllm '>=1.0'")
