"""On real releases, a probe of a renamed field is told unless the code tries the new name too."""

import pytest

HEAD = (
    "from vllm.config import CompilationConfig\nfrom vllm.sampling_params import SamplingParams\n"
    "def f(config: CompilationConfig, params: SamplingParams):\n"
)
LEVEL = "CompilationConfig has no level, so {}, though it has only become mode."


@pytest.fixture
def told(command, project):
    def check(body):
        project({"a.py": f"{HEAD}    {body}\n"})
        findings = command("check", ".", "--vllm", "0.20.0", "--format", "json").json["findings"]
        return [each["message"] for each in findings if each["code"] == "silent-fallback"]

    return check


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('getattr(config, "level", 0)', LEVEL.format("getattr() always gives the default")),
        (
            'hasattr(config, "level")\ndef ported(config): config.mode',
            LEVEL.format("hasattr() is always false"),
        ),
        (
            'hasattr(params, "guided_decoding")',
            "SamplingParams has no guided_decoding, so hasattr() is always false, though vLLM has "
            "structured_outputs in its place.",
        ),
    ],
    ids=["default", "overlooked", "successor"],
)
def test_a_probe_of_the_old_name_alone_is_told(told, body, message):
    assert told(body) == [message]


@pytest.mark.parametrize(
    "body",
    [
        'getattr(config, "mode", getattr(config, "level", 0))',
        'if not hasattr(config, "level"): config.mode = 0',
        'if not hasattr(config, "level"): CompilationConfig(mode=0)',
        'if not hasattr(config, "level"): new(config)\ndef new(config): config.mode',
        'return hasattr(config, "level")\ndef g(c):\n    if not f(c, None): c.mode',
        'hasattr(params, "guided_decoding")\ndef g(params): params.structured_outputs',
    ],
    ids=["both", "write", "keyword", "helper", "verdict", "successor"],
)
def test_code_that_tries_the_new_name_too_is_not(told, body):
    assert told(body) == []
