"""On real releases, a silent change is an error until the backend also has the successor."""

import pytest

CONFIG = "from vllm.config import CompilationConfig\ndef f(config: CompilationConfig):\n"
PASSES = "from vllm.config import PassConfig\ndef f(config: PassConfig):\n"
PROPOSER = "from vllm.v1.spec_decode.eagle import EagleProposer\nclass Mine(EagleProposer):\n"
CASES = {
    "write": ("0.20.0", f"{CONFIG}    config.level = 0\n", "    config.mode = 0\n"),
    "read": (
        "0.12.0",
        f"{PASSES}    config.enable_sequence_parallelism\n",
        "    config.enable_sp\n",
    ),
    "override": (
        "0.27.1",
        f"{PROPOSER}    def _raise_if_multimodal(self): ...\n",
        "    def _warn_if_multimodal(self): ...\n",
    ),
}


@pytest.fixture
def verdicts(command, project):
    def check(text, release):
        project({"a.py": text})
        findings = command("check", ".", "--vllm", release, "--format", "json").json["findings"]
        return [(each["severity"], each["doubt"]) for each in findings]

    return check


@pytest.mark.parametrize(("release", "old", "new"), CASES.values(), ids=CASES)
def test_the_successor_makes_it_a_warning(verdicts, release, old, new):
    assert verdicts(old, release) == [("error", None)]
    ported = "The backend also uses what vLLM has in its place."
    assert verdicts(old + new, release) == [("warning", ported)]


@pytest.mark.parametrize(
    "text",
    [
        "import vllm.transformers_utils.tokenizer as old\nold.get_lora_tokenizer = None\n",
        "from vllm.platforms import Platform\nclass P(Platform):\n    def supports_v1(self): ...",
    ],
)
def test_what_went_with_v0_is_a_warning(verdicts, text):
    [(severity, doubt)] = verdicts(text, "0.20.0")
    assert (severity, "V0 engine" in doubt) == ("warning", True)
