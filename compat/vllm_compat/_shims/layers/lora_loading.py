"""Load a LoRA adapter with vLLM's own worker manager, from a path or from tensors."""

import copy
import json
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UsageError
from ..._core.probes import import_first
from ..common.declaration import no_known_shape
from .lora_refusals import CONFIG_FILE, refuse_ignored_files, refuse_ignored_settings
from .lora_replacement import record_weights
from .specs import LORA_LOADING, TENSOR_REQUEST

_MANAGER = "vllm.lora.worker_manager:WorkerLoRAManager"
_REQUEST = "vllm.lora.request:LoRARequest"


def load_lora_adapter(
    *,
    manager: Any,
    lora_request: Any,
    tensors: Mapping[str, Any] | None = None,
    peft_config: Mapping[str, Any] | None = None,
    resets_cache: bool = False,
) -> Any:
    """The `LoRAModel` that a worker's LoRA manager would load for the request.

    Use it to load an adapter from memory, as a trainer does, in place of a copy of the manager's
    `_load_adapter`. Before 0.35 vLLM's loader takes only files. `tensors` and `peft_config` stand
    for the contents of the adapter's two files, and then the request's path isn't read. The manager
    and the tensors are left as they are.

    Other weights for an adapter that was loaded before raise, since the prefix cache would serve
    the old ones' blocks. `resets_cache` promises that you reset it before the next request.

        from vllm.lora.worker_manager import LRUCacheWorkerLoRAManager

        class MyLoRAManager(LRUCacheWorkerLoRAManager):
            def _load_adapter(self, lora_request):
                tensors, config = received.get(lora_request.lora_int_id, (None, None))
                return load_lora_adapter(
                    manager=self, lora_request=lora_request, tensors=tensors, peft_config=config
                )
    """
    LORA_LOADING.found()
    if not isinstance(manager, resolve(_MANAGER)):
        raise UsageError(
            f"manager must be vLLM's WorkerLoRAManager, such as a runner's lora_manager, "
            f"and not {type(manager).__name__}."
        )
    if getattr(manager, "_compat_is_loading", False):
        raise UsageError(
            "load_lora_adapter() calls WorkerLoRAManager._load_adapter, so that method can't "
            "call it back. Override or patch the method in LRUCacheWorkerLoRAManager."
        )
    LORA_LOADING.check(lora_request)
    loader = copy.copy(manager)
    loader._compat_is_loading = True
    adapter = _load_from_either(loader, lora_request, tensors, peft_config)
    record_weights(
        manager, lora_request, adapter, is_in_memory=tensors is not None, resets_cache=resets_cache
    )
    return adapter


def _load_from_either(
    manager: Any,
    lora_request: Any,
    tensors: Mapping[str, Any] | None,
    peft_config: Mapping[str, Any] | None,
) -> Any:
    if tensors is None and peft_config is None:
        refuse_ignored_files(lora_request)
        return _load(manager, lora_request)
    if not tensors or not isinstance(peft_config, Mapping):
        raise UsageError(
            "An adapter in memory needs tensors, a mapping that isn't empty, and peft_config, "
            "a mapping such as the result of PEFT's LoraConfig.to_dict()."
        )

    settings = json.loads(json.dumps(dict(peft_config), default=_as_json))
    refuse_ignored_settings(lora_request.lora_name, settings)
    if LORA_LOADING.found() != "tensors":
        return _load_by_names(manager, lora_request, tensors, settings)
    request = resolve(TENSOR_REQUEST)(
        **_fields(lora_request), _lora_tensors=_copies(tensors), _peft_config=settings
    )
    return _load(manager, request)


def _load(manager: Any, lora_request: Any) -> Any:
    return resolve(_MANAGER)._load_adapter(manager, lora_request)


def _load_by_names(
    manager: Any, lora_request: Any, tensors: Mapping[str, Any], settings: dict[str, Any]
) -> Any:
    """Only the loader of files checks the names, maps them and picks this rank's experts.

    So it gets a file with the names and no weights, and the weights join those that it keeps.
    """
    model_cls = manager._lora_model_cls
    has_weights = False

    def from_lora_tensors(**arguments: Any) -> Any:
        nonlocal has_weights
        has_weights = True
        arguments["tensors"] = _copies({name: tensors[name] for name in arguments["tensors"]})
        return model_cls.from_lora_tensors(**arguments)

    members = {"from_lora_tensors": staticmethod(from_lora_tensors)}
    manager._lora_model_cls = type(model_cls.__name__, (model_cls,), members)
    empty, save = import_first("torch:empty"), import_first("safetensors.torch:save_file")
    with tempfile.TemporaryDirectory(prefix="lora-in-memory-") as folder:
        Path(folder, CONFIG_FILE).write_text(json.dumps(settings), encoding="utf-8")
        save({name: empty(0) for name in tensors}, str(Path(folder, "adapter_model.safetensors")))
        request = resolve(_REQUEST)(**{**_fields(lora_request), "lora_path": folder})
        adapter = _load(manager, request)
    if not has_weights:
        raise no_known_shape("the way from an adapter's file to LoRAModel.from_lora_tensors")
    return adapter


def _fields(lora_request: Any) -> dict[str, Any]:
    """Those of vLLM's class, without a subclass's own, or another place to read files from."""
    names = set(resolve(_REQUEST).__struct_fields__)
    names -= {"tensorizer_config_dict", "lora_local_path"}
    return {name: getattr(lora_request, name) for name in names}


def _copies(tensors: Mapping[str, Any]) -> dict[str, Any]:
    """vLLM scales the B matrices in place, and a trainer goes on changing its own."""
    copies = {}
    for name, tensor in tensors.items():
        if not isinstance(tensor, import_first("torch:Tensor")):
            raise UsageError(f"tensors[{name!r}] is a {type(tensor).__name__}, not a tensor.")
        copies[name] = tensor.detach().to("cpu", copy=True)
    return copies


def _as_json(value: object) -> object:
    if isinstance(value, set | frozenset):  # as PEFT keeps its target modules
        return sorted(value)
    if hasattr(value, "__dict__"):
        return vars(value)
    raise UsageError(f"peft_config holds {value!r}, which {CONFIG_FILE} can't hold.")
