"""What a live object is to vLLM, by the names of its bases there."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from ..model.facts import Served
from ..model.roots import Roots, root_of

_BY_BASE = {
    "Platform": "platform",
    "WorkerBase": "worker",
    "SchedulerInterface": "scheduler",
    "AttentionBackend": "attention backend",
    "AttentionImpl": "attention implementation",
    "AttentionImplBase": "attention implementation",
    "KVConnectorBase_V1": "connector",
    "LogitsProcessor": "logits processor",
    "ToolParser": "parser",
    "ReasoningParser": "parser",
    "Parser": "parser",
}
_LAYERS = "vllm.model_executor.layers."  # one of which is also named LogitsProcessor
MODEL, OVERRIDING_OP, LAYER = "model", "overriding op", "layer"
_QUANTISATION = "quantisation method"
ROLES = (
    "platform",
    "worker",
    "scheduler",
    MODEL,
    "attention backend",
    "attention implementation",
    _QUANTISATION,
    "connector",
    "logits processor",
    "parser",
    OVERRIDING_OP,
)


def role_of(kind: type) -> str | None:
    for base in kind.__mro__:
        is_vllms = base.__module__.startswith("vllm.") and not base.__module__.startswith(_LAYERS)
        if is_vllms and base.__name__ in _BY_BASE:
            return _BY_BASE[base.__name__]
    return None


def served(role: str, kind: type, roots: Roots) -> Served:
    paths = (getattr(sys.modules.get(base.__module__), "__file__", None) for base in kind.__mro__)
    owners = {root_of(name) for path in paths if path and (name := roots.file_name(path))}
    return Served(role, f"{kind.__module__}.{kind.__qualname__}", tuple(sorted(owners)))


def classes_of_core(core: Any) -> Iterator[tuple[str, type]]:
    yield "platform", type(sys.modules["vllm.platforms"].current_platform)
    yield "scheduler", type(core.scheduler)
    if (connector := getattr(core.scheduler, "connector", None)) is not None:
        yield "connector", type(connector)


def classes_of_worker(worker: Any) -> Iterator[tuple[str, type]]:
    yield "worker", type(worker)
    model = None
    with contextlib.suppress(Exception):  # vLLM can serve without this method
        model = worker.get_model()
    if model is None:
        return
    yield MODEL, type(model)
    if isinstance(model, sys.modules["torch"].nn.Module):  # and not another framework's
        for layer in model.modules():
            if layer is not model:
                yield from _classes_of_layer(layer)


def _classes_of_layer(layer: Any) -> Iterator[tuple[str, type]]:
    kind = type(layer)
    if not kind.__module__.startswith(("vllm.", "torch.", "transformers.")):
        is_op = {"CustomOp", "PluggableLayer"}.intersection(e.__name__ for e in kind.__mro__)
        yield OVERRIDING_OP if is_op else LAYER, kind
    members = {**vars(layer), **dict(layer.named_children())}
    if (method := members.get("quant_method")) is not None:
        yield _QUANTISATION, type(method)
    for member in (members.get("attn_backend"), members.get("impl")):
        kind = member if isinstance(member, type) else type(member)
        if role := role_of(kind):
            yield role, kind
