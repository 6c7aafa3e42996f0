"""Logs as vLLM's processes write them: with prefixes, in colour, and between each other's lines."""

import itertools
from pathlib import Path

import pydantic
import pytest

from vllm_compat._tools.verify.refusals import is_refusal
from vllm_compat._tools.verify.tracebacks import first_cause, formatted

BACKEND = [Path("/site/mine")]
OURS, THEIRS = "/site/mine/worker.py", "/site/vllm/core.py"


def logged(prefix, ending, path=OURS, source="self.run()", function="step"):
    lines = [
        "Traceback (most recent call last):",
        f'  File "{THEIRS}", line 3, in main',
        "    go()",
        f'  File "{path}", line 7, in {function}',
        f"    {source}",
        "    ^^^^",
        ending,
    ]
    return [prefix + line for line in lines]


def cause(*lines):
    return first_cause("\n".join(lines), BACKEND)


def test_two_ranks_that_fail_at_once_are_told_apart():
    first = logged("\x1b[1;36m(Worker_0 pid=1)\x1b[0;0m ERROR 12:00 [a.py:1] ", "KeyError: 'a'")
    second = logged("(Worker_1 pid=2) ERROR 12:00 [a.py:1] ", "x.y.OtherError: b", THEIRS)
    caller = logged("", "EngineDeadError: see above", THEIRS)
    error = cause(*itertools.chain(*zip(caller, second, first, strict=True)))
    [frame] = error.frames_in(BACKEND)
    assert (str(error), frame.line, frame.source) == ("KeyError: 'a'", 7, "self.run()")


def test_a_warning_and_a_request_to_stop_are_no_cause():
    warning = logged("WARNING 12:00 [a.py:1] ", "ImportError: optional")
    stop = logged("", "SystemExit")
    assert cause(*warning, *stop, "Traceback (most recent call last):", "  cut off") is None
    link = "During handling of the above exception, another exception occurred:"
    assert str(cause(*stop, "", link, "", *logged("", "OSError: late", THEIRS))) == "OSError: late"


def test_in_a_chain_the_backends_last_word_counts():
    link = "The above exception was the direct cause of the following exception:"
    chain = [*logged("", "KeyError: 1"), link, *logged("", "ValueError: mine")]
    assert str(cause(*chain, link, *logged("", "RuntimeError: wrapped", THEIRS))).endswith("mine")


def test_pydantics_wrapper_is_taken_off_with_the_input_that_it_quotes():
    @pydantic.dataclasses.dataclass
    class Config:
        token: str

        def __post_init__(self):
            raise ValueError("No LoRA here.")

    secret = "hunter" + "2"
    with pytest.raises(pydantic.ValidationError) as raised:
        Config(secret)
    text = formatted(raised.value)
    assert secret not in text
    assert first_cause(text, [Path(__file__)]).frames[-1].function == "__post_init__"


@pytest.mark.parametrize(
    ("ending", "details", "expected"),
    [
        ("NotImplementedError: One device", {"source": "raise NotImplementedError("}, True),
        ("NotImplementedError", {"source": "raise NotImplementedError"}, False),
        ("ValueError: 3", {"source": "raise ValueError(n)", "function": "validate_request"}, False),
        ("AssertionError", {"source": "assert a", "function": "validate_request"}, False),
        ("AssertionError: stale", {"source": "assert a, b", "function": "validate_request"}, False),
        ("ValueError: \n  LoRA isn't supported", {"source": "raise ValueError("}, True),
        ("AssertionError: TP isn't supported", {"source": "assert size == 1"}, True),
        ("ValueError: no", {"source": "raise ValueError(", "function": "validate_request"}, True),
        (
            "NotImplementedError: no",
            {"source": "raise NotImplementedError(", "path": THEIRS},
            False,
        ),
        ("ValueError: wrong shape", {"source": "raise ValueError("}, False),
        ("TypeError: unsupported operand type(s)", {"source": "a + b"}, False),
        ("KeyError: 'a'", {"source": "raise KeyError(a)", "function": "validate_request"}, False),
    ],
)
def test_only_a_deliberate_no_is_a_refusal(ending, details, expected):
    assert is_refusal(cause(*logged("", ending, **details)), BACKEND) is expected
