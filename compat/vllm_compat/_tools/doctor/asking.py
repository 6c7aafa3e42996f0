"""Have vLLM put its questions to the platform, for a tiny model that has no weights."""

import inspect
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from ..._core.probes import import_first
from ..._core.signatures import Parameters
from .spelled import SETTING

_MODEL = {
    "architectures": ["Qwen3ForCausalLM"],
    "model_type": "qwen3",
    "torch_dtype": "bfloat16",
    "vocab_size": 256,
    "hidden_size": 256,
    "intermediate_size": 256,
    "head_dim": 128,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "max_position_embeddings": 1024,
}
CONFIG_HOOK = "check_and_update_config"
_ATTENTION = "get_attn_backend_cls"


class _Answered(BaseException):
    """Stops vLLM once the platform has given a name."""


class _Raised(BaseException):
    """Carries the platform's error past pydantic, which would drop its traceback."""


class Configuring:
    def __init__(self, platform: Any) -> None:
        self._platform = platform
        self._hook = getattr(platform, CONFIG_HOOK)
        self.config: Any = None
        """Even after an error, with what the platform had set by then. None if it got none."""

    def run(self) -> None:
        arguments = import_first("vllm.engine.arg_utils:EngineArgs")
        overhearing = mock.patch.dict(vars(self._platform), {CONFIG_HOOK: self._overheard})
        with tempfile.TemporaryDirectory() as folder, overhearing:
            Path(folder, "config.json").write_text(json.dumps(_MODEL), encoding="utf-8")
            try:
                settings = arguments(model=folder, skip_tokenizer_init=True)
                self.config = settings.create_engine_config()
            except _Raised as raised:
                raise raised.args[0] from None

    def _overheard(self, config: Any) -> None:
        if config.model_config is None:  # vLLM also builds a default config
            self._hook(config)
            return
        self.config = config
        try:
            self._hook(config)
        except Exception as error:
            raise _Raised(error) from None


def names_in(config: Any) -> Iterator[tuple[str, str]]:
    """Each setting that names a class, other than by vLLM's default."""
    for section in getattr(config, "__dict__", {}).values():
        for role, name in list(getattr(section, "__dict__", {}).items()):
            if not isinstance(name, str) or name == getattr(type(section), role, None):
                continue
            # An executor may also be a word, such as "mp".
            if SETTING.fullmatch(role) and (role.endswith("_cls") or "." in name):
                yield role, name


def answer_of(platform: Any, hook: str, config: Any) -> object:
    """None if the hook takes arguments that can't be made up."""
    if hook == _ATTENTION:
        return _attention_backend(platform, config)
    method = getattr(platform, hook)
    parameters = inspect.signature(method).parameters
    if list(parameters) == ["vllm_config"]:
        return method(config)
    return None if parameters else method()


def _attention_backend(platform: Any, config: Any) -> object:
    """Through vLLM's selector, which knows this release's arguments for the hook."""
    if config is None:
        return None
    select = import_first(
        "vllm.v1.attention.selector:get_attn_backend", "vllm.attention.selector:get_attn_backend"
    )
    layer = {
        "head_size": _MODEL["head_dim"],
        "dtype": config.model_config.dtype,
        "kv_cache_dtype": config.cache_config.cache_dtype,
        "block_size": config.cache_config.block_size,
    }
    names, hook = Parameters.of(select).names, getattr(platform, _ATTENTION)

    def overheard(*args: object, **kwargs: object) -> None:
        raise _Answered(hook(*args, **kwargs))

    current = import_first("vllm.config:set_current_vllm_config")
    try:
        with mock.patch.dict(vars(platform), {_ATTENTION: overheard}), current(config):
            select(**{name: value for name, value in layer.items() if name in names})
    except _Answered as answer:
        return answer.args[0]
    return None
