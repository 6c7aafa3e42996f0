"""The ways in which an engine is started, reached and stopped."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..records import FAILED, PASSED, REFUSED, Evidence, Sample
from .answers import MOE_MODEL, several_answers
from .scenario import Scenario, Setup, with_any_model

if TYPE_CHECKING:
    from ..engine import Engine
    from ..server import Server

_TWO_RANKS = {"tensor_parallel_size": 2}
_ENDED_AS_ASKED = (0, -15)


def _two_ranks(engine: Engine) -> Evidence:
    samples, traces = several_answers(engine), engine.traces()
    if len(traces) < 2:
        return Evidence(REFUSED, "Two ranks were asked for, and the engine has one.", samples)
    if len({each.pid for each in traces if each.steps}) < 2:
        return Evidence(FAILED, "Only one process ran the steps.", samples)
    return Evidence(PASSED, f"Two processes ran {len(traces[0].steps)} steps each.", samples)


def _spawn(engine: Engine) -> Evidence:
    samples = several_answers(engine)
    if engine.traces()[0].is_fork:
        return Evidence(REFUSED, "Spawn was asked for, and the worker is no new Python.", samples)
    return Evidence(PASSED, "The worker ran in a new Python.", samples)


def _shutdown(engine: Engine) -> Evidence:
    samples = engine.generate(engine.request("last", 10, 4))
    codes = engine.shut_down()
    if None in codes:
        return Evidence(FAILED, "The engine still ran after its shutdown.", samples)
    if unclean := [code for code in codes if code not in _ENDED_AS_ASKED]:
        return Evidence(FAILED, f"The engine's process ended with status {unclean[0]}.", samples)
    return Evidence(PASSED, "The engine ended when asked, with no traceback.", samples)


def _http_server(server: Server) -> Evidence:
    samples = []
    for label, is_stream in (("completion", False), ("stream", True)):
        prompt = server.prompt(label, 27)
        parts = server.post("/v1/completions", prompt=prompt, max_tokens=16, stream=is_stream)
        if errors := [part["error"] for part in parts if "error" in part]:
            raise RuntimeError(f"The {label} ended with an error: {errors[0]}")
        tokens = [token for part in parts for token in part["choices"][0]["token_ids"] or ()]
        samples.append(Sample(label=label, prompt=prompt, tokens=tokens, length=16))
    return Evidence(PASSED, "127.0.0.1 answered a completion, and streamed another.", samples)


TWO_RANKS = Scenario(
    name="two-ranks",
    proof="With tensor parallelism, two processes run the steps",
    run=_two_ranks,
    setup=Setup(arguments=_TWO_RANKS),
)
MOE_TWO_RANKS = Scenario(
    name="moe-two-ranks",
    proof="The same, for the model with experts",
    run=_two_ranks,
    setup=Setup(arguments=_TWO_RANKS, model=MOE_MODEL),
    applies=with_any_model,
)
SPAWN = Scenario(
    name="spawn",
    proof="The worker runs in a new Python, which inherits no patch",
    run=_spawn,
    setup=Setup(environment={"VLLM_WORKER_MULTIPROC_METHOD": "spawn"}),
)
SHUTDOWN = Scenario(
    name="shutdown",
    proof="The engine's process ends when asked, and logs no traceback",
    run=_shutdown,
    ends_the_engine=True,
)
HTTP_SERVER = Scenario(
    name="http-server",
    proof="`vllm serve` answers a completion and a stream, on the loopback address",
    run=_http_server,
    setup=Setup(is_server=True),
)
