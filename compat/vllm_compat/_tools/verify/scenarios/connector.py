"""A KV connector: what one engine stores, another loads."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ..asking import Request, random_prompt
from ..records import FAILED, PASSED, Evidence
from ..settings import VerifySettings
from ..stores import has_connector
from .scenario import Scenario, Setup, Situation

if TYPE_CHECKING:
    from ..engine import Engine

_NO_HIT = (
    "A new engine got no hit for a prompt that an earlier one had run. "
    "If the connector keeps nothing beyond an engine's life, skip this scenario."
)


def counting(settings: VerifySettings) -> dict[str, object]:
    """The arguments that `counted` needs, if a connector's hits may hide a scenario's event."""
    return {"disable_log_stats": False} if has_connector(settings) else {}


def counted(engine: Engine, metric: str) -> int:
    return sum(each.value for each in engine.llm.get_metrics() if each.name == metric)


def _fresh(engine: Engine, label: str, prompt_length: int) -> Request:
    """Both engines have the same folder, and no other run has, so no store holds this yet."""
    seed = f"{label} in {engine.launch.folder}"
    return Request(label, random_prompt(seed, prompt_length, engine.launch.vocabulary_size), 24)


def _stored(engine: Engine) -> tuple[Request, Request]:
    """Each is longer than the 256 tokens that some connectors store at once."""
    length = engine.fitted(400)
    return _fresh(engine, "stored", length + 1), _fresh(engine, "also stored", length + 2)


def _store(engine: Engine) -> Evidence:
    if not has_connector(engine.launch.settings):
        return Evidence(FAILED, "It needs the engine argument kv_transfer_config.")
    samples = engine.generate(*_stored(engine))
    samples += engine.generate(_fresh(engine, "afterwards", 5))  # steps in which a save may end
    engine.shut_down()
    return Evidence(PASSED, "The first engine ran the prompts.", samples)


def _load(engine: Engine) -> Evidence:
    first, second = _stored(engine)
    half = 256 if len(first.prompt) > 300 else 128  # at the edge of a block, whatever its size
    start = dataclasses.replace(second, label="a stored start", prompt=second.prompt[:half])
    spliced = dataclasses.replace(
        first, label="two stored halves", prompt=start.prompt + first.prompt[half:-1]
    )
    # So that the stored tokens go to other blocks than those that they came from.
    samples = engine.generate(_fresh(engine, "not stored", 70))
    # For the last two, the engine's own cache has the start, and the connector is asked for more.
    for request in (first, start, second, spliced):
        samples += engine.generate(request)

    trace = engine.traces()[0]
    hit = trace.with_prompt_of(len(first.prompt))[0].start
    if not hit:
        return Evidence(FAILED, _NO_HIT, samples)
    shared = next(n for n, token in enumerate(spliced.prompt) if token != second.prompt[n])
    claimed = trace.with_prompt_of(len(spliced.prompt))[0].start
    if claimed > shared:
        account = f"A prompt got a hit of {claimed} tokens, though only {shared} had been seen."
        return Evidence(FAILED, account, samples)
    account = f"A new engine loaded {hit} of a prompt's {len(first.prompt)} tokens."
    return Evidence(PASSED, account, samples)


def _in_both_roles(situation: Situation) -> Setup:
    config = situation.settings.engine_args.get("kv_transfer_config")
    if isinstance(config, Mapping) and config.get("kv_role") != "kv_both":
        return Setup(arguments={"kv_transfer_config": {**config, "kv_role": "kv_both"}})
    return Setup()


KV_CONNECTOR = Scenario(
    name="kv-connector",
    proof="A new engine gets a hit for a prompt that only an earlier engine ran",
    applies=has_connector,
    setup=_in_both_roles,
    before=_store,
    run=_load,
)
