"""Statuses, time limits and processes, with a made-up engine. tests/vllm runs real ones."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from fake_engine import FILES


class Verifier:
    def __init__(self, folder):
        self.folder, self.pids = folder, folder / "pids"
        self.pids.touch()

    def start(self, way, *flags):
        environment = {**os.environ, "FAKE_WAY": way, "FAKE_PIDS": str(self.pids)}
        command = [sys.executable, "command.py", "verify", "--report", "report.json", *flags]
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, stdout=subprocess.PIPE, text=True
        )

    def run(self, way, scenarios, *flags):
        with self.start(way, "--scenario", scenarios, *flags) as process:
            self.text = process.stdout.read()
        assert self.survivors() == []
        report = json.loads((self.folder / "report.json").read_text())
        self.results = {each["name"]: each for each in report["scenarios"]}
        return process.returncode, [each["status"] for each in report["scenarios"]]

    def survivors(self):
        running = {p.pid for p in psutil.process_iter(["status"]) if p.info["status"] != "zombie"}
        return [pid for pid in map(int, self.pids.read_text().split()) if pid in running]


@pytest.fixture
def verifier(write_modules):
    return Verifier(write_modules(FILES))


def test_a_refusal_is_no_failure_and_an_event_that_doesnt_happen_is(verifier):
    assert verifier.run("", "prefix-cache,two-ranks") == (0, ["passed", "refused", "refused"])
    assert "NotImplementedError: One device only." in verifier.text
    assert verifier.run("", "chunked-prefill") == (1, ["passed", "failed"])
    assert "wasn't split into chunks" in verifier.text


def test_a_request_is_refused_for_its_option_with_a_reason(verifier):
    assert verifier.run("", "prompt-logprobs") == (0, ["passed", "refused"])
    assert "ValueError: Ask for no prompt logprobs." in verifier.text
    assert verifier.run("no reason", "prompt-logprobs") == (1, ["passed", "failed"])


@pytest.mark.parametrize("way", ["stray assert", "only the first", "only short"])
@pytest.mark.parametrize("scenario", ["long-prompt", "prompt-logprobs"])
def test_to_reject_a_plain_request_is_no_refusal(verifier, way, scenario):
    assert verifier.run(way, scenario) == (1, ["passed", "failed"])


def test_an_engine_with_other_settings_must_admit_some_request(verifier):
    assert verifier.run("only short", "chunked-prefill") == (0, ["passed", "refused"])
    assert verifier.run("only the first", "chunked-prefill") == (1, ["passed", "failed"])


def test_a_forced_dtype_fails_until_the_user_chooses_it(verifier):
    assert verifier.run("bfloat16", "basic") == (1, ["failed"])
    assert "tolerance 0.002" in verifier.text
    assert "pass --dtype bfloat16" in verifier.text
    assert verifier.run("bfloat16", "basic", "--dtype", "bfloat16") == (0, ["passed"])
    assert "tolerance 0.5" in verifier.text
    assert verifier.run("bfloat16 later", "async-scheduling") == (1, ["passed", "failed"])


def test_a_wrong_token_is_shown_unless_the_tolerance_admits_it(verifier):
    assert verifier.run("wrong", "basic") == (1, ["failed"])
    assert verifier.results["basic"]["wrong_token"]["position"] == 11
    assert verifier.run("wrong", "basic", "--tolerance", "1") == (0, ["passed"])


@pytest.mark.parametrize(
    ("way", "told"),
    [
        ("no import", "No module named 'no_such_driver'"),
        ("refuse", "One device"),
        ("fallback", "vLLM chose vllm.platforms.CpuPlatform, and not the plugin mine"),
        ("bfloat16", "float32 was asked for, and the engine runs in bfloat16"),
    ],
)
def test_without_the_basic_scenario_nothing_passes(verifier, way, told):
    assert verifier.run(way, "long-prompt") == (1, ["failed", "failed"])
    assert told in verifier.results["basic"]["message"]


@pytest.mark.parametrize(("way", "told"), [("hang", "more than 6 seconds"), ("abort", "signal 9")])
def test_after_a_hang_or_a_crash_the_rest_get_a_new_engine(verifier, way, told):
    outcome = verifier.run(way, "long-prompt,sync-scheduling,prefix-cache", "--timeout", "6")
    assert (outcome[0], outcome[1][:3]) == (1, ["passed", "failed", "refused"])
    assert told in verifier.results["long-prompt"]["message"]


def test_if_the_starter_dies_the_rest_fail(verifier):
    assert verifier.run("no starter", "long-prompt,spawn") == (1, ["passed", "failed", "failed"])


def test_a_shorter_context_gets_shorter_prompts(verifier):
    assert verifier.run("", "long-prompt", "--engine-arg", "max_model_len=256")[0] == 0
    assert "The context reached 217 tokens" in verifier.text


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_a_command_that_is_stopped(verifier, number):
    def soon(condition):
        deadline = time.monotonic() + 60
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.05)
        return condition()

    with verifier.start("hang", "--scenario", "long-prompt") as process:
        assert soon(lambda: len(verifier.survivors()) == 3)
        process.send_signal(number)
        assert process.wait(60) in (128 + number, -number)
    assert soon(lambda: not verifier.survivors())


def test_a_record_holds_another_run_to_its_logits(verifier):
    assert verifier.run("", "long-prompt", "--record", "new/r.json") == (0, ["passed", "passed"])
    assert "The run was recorded." in verifier.text
    assert verifier.run("", "long-prompt", "--against", "new/r.json") == (0, ["passed", "passed"])
    assert "held to the record from vLLM 0.27.1" in verifier.text

    # Its tokens are still the reference's likeliest, so only the record can tell.
    outcome = verifier.run("other logits", "long-prompt", "--against", "new/r.json")
    assert outcome == (1, ["failed", "failed"])
    assert "should be 1.0000, and is 1.5000" in verifier.results["basic"]["message"]


def test_a_run_that_fails_leaves_the_earlier_record(verifier):
    verifier.run("", "basic", "--record", "r.json")
    earlier = (verifier.folder / "r.json").read_bytes()
    assert verifier.run("wrong", "long-prompt", "--record", "r.json")[0] == 1
    assert (verifier.folder / "r.json").read_bytes() == earlier
    assert "Nothing was recorded" in verifier.text


@pytest.mark.parametrize(("height", "told"), [("nan", "aren't finite"), ("0", "any token would")])
def test_logits_that_admit_any_token_are_not_recorded(verifier, monkeypatch, height, told):
    monkeypatch.setenv("FAKE_HEIGHT", height)
    assert verifier.run("wrong", "basic", "--record", "r.json") == (1, ["failed"])
    assert told in verifier.text
    assert not (verifier.folder / "r.json").exists()


def test_the_users_own_request_cant_be_refused(verifier):
    table = "[tool.vllm-compat.verify]\nrequests = [{ extra_args = { beat = 4 } }]"
    (verifier.folder / "pyproject.toml").write_text(table)
    assert verifier.run("", "own-requests") == (1, ["passed", "failed"])
    assert verifier.results["own-requests"]["message"] == (
        "ValueError: No processor takes those. "
        "(The requests are your own, so the engine must admit them.)"
    )
