"""Refuse new weights for an adapter whose old ones may have filled vLLM's caches.

The prefix cache is the scheduler's, so a worker can neither clear it nor see that it was cleared.
"""

import hashlib
import weakref
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from ..._core.errors import UsageError
from ..common.declaration import no_known_shape
from ..common.lookups import find

_KEYS = "vllm.v1.core.kv_cache_utils:_gen_lora_extra_hash_keys"
# For each manager, a digest of the weights behind each of the cache's keys. It outlasts eviction.
_loaded: weakref.WeakKeyDictionary[Any, dict[object, bytes]] = weakref.WeakKeyDictionary()


def record_weights(
    manager: Any, lora_request: Any, adapter: Any, *, is_in_memory: bool, resets_cache: bool
) -> None:
    key, digest = _cache_key(lora_request), _digest(adapter)
    digests = _loaded.setdefault(manager, {})
    if key in digests:
        is_replaced = digests[key] != digest
    else:  # vLLM may have loaded its forerunner, from files
        is_replaced = is_in_memory and lora_request.lora_int_id in manager.list_adapters()
    if is_replaced and not resets_cache and _may_cache(manager):
        raise UsageError(
            f"The adapter {lora_request.lora_name} (ID {lora_request.lora_int_id}) has had other "
            "weights, and vLLM's prefix cache would serve what those computed. Give the new "
            "weights a name and an ID of their own. Or pass resets_cache=True, and call the "
            "engine's reset_prefix_cache() before the next request."
        )
    digests[key] = digest


def _cache_key(lora_request: Any) -> tuple[object, ...]:
    """By release, it is the ID, the name, or the name and the path."""
    keys_of = find(_KEYS)
    if keys_of is None:
        raise no_known_shape("the prefix cache's key for a LoRA adapter")
    return tuple(keys_of(SimpleNamespace(lora_request=lora_request)))


def _may_cache(manager: Any) -> bool:
    """The manager doesn't keep the engine's config, but a model that can be compiled does."""
    for module in manager._adapter_manager.model.modules():
        config = getattr(module, "vllm_config", None)
        if config is not None and config.lora_config is manager.lora_config:
            return bool(
                config.cache_config.enable_prefix_caching
                or config.kv_transfer_config is not None
                # The adapter then shapes what the encoder cache holds.
                or getattr(config.lora_config, "enable_tower_connector_lora", False)
            )
    return True


def _digest(adapter: Any) -> bytes:
    digest = hashlib.sha256()
    for part in _parts({name: value for name, value in vars(adapter).items() if name != "id"}):
        digest.update(part)
    return digest.digest()


def _parts(value: Any) -> Iterator[bytes | memoryview]:
    import torch

    if isinstance(value, torch.Tensor):
        yield repr((value.dtype, value.shape)).encode()
        yield value.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data
    elif isinstance(value, Mapping):
        for name in sorted(value):
            yield repr(name).encode()
            yield from _parts(value[name])
    elif isinstance(value, list | tuple):
        yield from _parts(dict(enumerate(value)))
    elif hasattr(value, "__dict__"):
        yield from _parts(vars(value))
    elif hasattr(value, "__slots__"):
        yield from _parts({name: getattr(value, name) for name in value.__slots__})
    else:
        yield repr(value).encode()
