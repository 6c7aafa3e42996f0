"""LoRA adapters, each judged by the model that has it merged into its weights."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from ..adapters import Adapter
from ..records import FAILED, PASSED, REFUSED, Evidence, Sample
from ..settings import VerifySettings
from .scenario import Scenario, Setup, Situation, with_any_model

if TYPE_CHECKING:
    from ..engine import Engine

_DENSE_MODELS = ("llama", "qwen2", "qwen3")
_PROJECTIONS = ("q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj")
_FIRST = Adapter("first", rank=4, alpha=8, modules=_PROJECTIONS)
_SECOND = Adapter("second", rank=8, alpha=12, modules=_PROJECTIONS)
# It takes another's slot, where whatever it doesn't overwrite would show.
_THIRD = Adapter("third", rank=2, alpha=10, modules=("q_proj", "v_proj", "up_proj"))
_ADAPTERS = (_FIRST, _SECOND, _THIRD)
_TWO_SLOTS = {"enable_lora": True, "max_loras": 2, "max_lora_rank": 16}
_MIXED_BATCH = (_FIRST, _SECOND, None)
_ATTEMPTS = 3  # on a busy machine, one request may end before the engine has the last


def _is_quantised(settings: VerifySettings) -> bool:
    """Then merged weights would be rounded otherwise than the base beside its adapter."""
    return settings.asks_for_quantisation


def _applies(settings: VerifySettings) -> bool:
    return with_any_model(settings) and not _is_quantised(settings)


def _with_adapters(situation: Situation) -> Setup:
    if _is_quantised(situation.settings):
        return Setup()
    chosen = situation.settings.model
    model = chosen if chosen in _DENSE_MODELS else _DENSE_MODELS[0]
    for each in _ADAPTERS:
        each.write(Path(situation.folder_of(model)), situation.folder)
    return Setup(model=model, arguments=_TWO_SLOTS)


def _answers(engine: Engine, label: str, *adapters: Adapter | None) -> list[Sample]:
    """To one prompt, of which the prefix cache can hold whole blocks."""
    from vllm.lora.request import LoRARequest

    folder = engine.launch.folder
    request = engine.request(label, min(2 * engine.traits.block_size + 5, engine.fitted(300)), 32)
    lora_requests = {
        each: LoRARequest(each.name, number, str(each.files(folder)))
        for number, each in enumerate(_ADAPTERS, 1)
    }
    samples = engine.generate(
        *[request] * len(adapters), adapters=[each and lora_requests[each] for each in adapters]
    )
    return [
        dataclasses.replace(
            sample,
            label=f"{label}, with the {each.name} adapter" if each else f"{label}, with no adapter",
            model=str(each.merged(folder)) if each else None,
        )
        for sample, each in zip(samples, adapters, strict=True)
    ]


def _lora(engine: Engine) -> Evidence:
    if _is_quantised(engine.launch.settings):
        return Evidence(REFUSED, "Merged weights can't judge an adapter on quantised ones.")
    samples: list[Sample] = []
    for attempt in range(1, _ATTEMPTS + 1):
        label = f"prompt {attempt}"
        samples += _answers(engine, label, *_MIXED_BATCH)
        mixed = sum(len(step) == len(_MIXED_BATCH) for step in engine.traces()[0].steps)
        if mixed:
            break
    later = _answers(engine, label, _THIRD, None, _FIRST, _SECOND)
    samples += later

    if len({tuple(each.tokens) for each in later}) < len(later):
        return Evidence(FAILED, "An adapter didn't change the answer.", samples)
    if mixed:
        account = f"{mixed} steps mixed two adapters and none. A third adapter then took a slot."
        return Evidence(PASSED, account, samples)
    if engine.traits.max_num_seqs < len(_MIXED_BATCH) or engine.traits.has_own_scheduler:
        return Evidence(REFUSED, "The engine ran requests of different adapters apart.", samples)
    return Evidence(FAILED, "No step mixed two adapters and none.", samples)


LORA = Scenario(
    name="lora",
    proof="A step mixes two adapters and none, and a third evicts one. Each changes the answer",
    run=_lora,
    setup=_with_adapters,
    applies=_applies,
)
