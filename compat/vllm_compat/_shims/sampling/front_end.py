"""What vLLM's front end knows of a request, and adds to it only after `validate_request`."""

import inspect
from dataclasses import dataclass
from typing import Any

from ..._bridges.resolving import resolve


@dataclass(frozen=True)
class Bans:
    """The tokens that a request's `min_tokens` and `bad_words` rule out."""

    stops: frozenset[int]
    words: list[list[int]]


@dataclass(frozen=True)
class _Model:
    config: Any
    """Held, so that its id isn't given to another."""
    generation_config: dict[str, Any]
    tokenizer: Any


_models: dict[int, _Model] = {}


def admitting_config() -> Any:
    """The config of the engine that called `validate_request`, which doesn't pass it, or None."""
    frame = inspect.currentframe()
    while frame is not None:
        if frame.f_code.co_name == "process_inputs":
            config = getattr(frame.f_locals.get("self"), "vllm_config", None)
            if config is not None:
                return config
        frame = frame.f_back
    return None


def bans_of(params: Any, vllm_config: Any) -> Bans:
    """Without a config, the model's own stop tokens and the tokens of a bad word are unknown."""
    stops, words = set(params.all_stop_token_ids), params.bad_words_token_ids
    if vllm_config is not None:
        model = _model(vllm_config.model_config)
        blank = resolve("vllm.sampling_params:SamplingParams")(bad_words=params.bad_words)
        end = None if model.tokenizer is None else model.tokenizer.eos_token_id
        blank.update_from_generation_config(model.generation_config, end)
        if model.tokenizer is not None:
            blank.update_from_tokenizer(model.tokenizer)
        stops, words = stops | blank.all_stop_token_ids, blank.bad_words_token_ids or words
    return Bans(frozenset(stops), words or [])


def _model(config: Any) -> _Model:
    if id(config) not in _models:
        load = resolve("vllm.tokenizers.registry:cached_tokenizer_from_config")
        tokenizer = None if config.skip_tokenizer_init else load(config)
        _models[id(config)] = _Model(config, config.try_get_generation_config(), tokenizer)
    return _models[id(config)]
