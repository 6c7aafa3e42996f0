"""The moves that a release's file doesn't hold: those of packages, and those read from source."""

from collections import Counter

from .entries import ModuleEntry
from .facts import MODULES
from .index import Index
from .releases import Releases

_EAGLE = "vllm.v1.worker.gpu.spec_decode.eagle.cudagraph"
_SPECULATOR = "vllm.v1.worker.gpu.spec_decode.autoregressive.cudagraph_utils"
_MAMBA = "vllm.model_executor.layers.mamba"

# Each was too small to be recognised, or came with too much change.
_REVIEWED = {
    "0.14.0": {
        "vllm.attention.backends.utils:PAD_SLOT_ID": "vllm.v1.attention.backends.utils:PAD_SLOT_ID",
    },
    "0.19.0": {
        "vllm.inputs.data:ProcessorInputs": "vllm.inputs.engine:EngineInput",
        "vllm.inputs.data:TokenInputs": "vllm.inputs.engine:TokensInput",
    },
    "0.22.0": {
        # Its old name went to a new base class.
        f"{_MAMBA}.gdn_linear_attn:GatedDeltaNetAttention": (
            f"{_MAMBA}.gdn.qwen_gdn_linear_attn:QwenGatedDeltaNetAttention"
        ),
    },
    "0.23.0": {
        f"{_EAGLE}:DecodeEagleCudaGraphManager": f"{_SPECULATOR}:DecodeSpeculatorCudaGraphManager",
        f"{_EAGLE}:PrefillEagleCudaGraphManager": (
            f"{_SPECULATOR}:PrefillSpeculatorCudaGraphManager"
        ),
    },
    "0.34.0": {
        "vllm.v1.sample.logits_processor:LOGITSPROCS_GROUP": (
            "vllm.v1.worker.gpu.sample.logits_processor.loader:LOGITSPROCS_GROUP"
        ),
        "vllm.v1.sample.sampler:_SAMPLING_EPS": "vllm.sampling_params:_SAMPLING_EPS",
    },
}


def all_moves(index: Index, position: int) -> dict[str, str]:
    """Old addresses mapped to new, from the previous release to this one."""
    stored = index.moves(position)
    reviewed = _REVIEWED.get(index.releases[position], {})
    return {**_packages(index, position, stored), **stored, **reviewed}


def _packages(index: Index, position: int, stored: dict[str, str]) -> dict[str, str]:
    """A package has moved if most of its modules kept their paths below one new package."""
    previous, votes = index.previous[position], Counter[tuple[str, str]]()
    for old, new in stored.items():
        while ":" not in old and "." in old and old.rpartition(".")[2] == new.rpartition(".")[2]:
            old, new = old.rpartition(".")[0], new.rpartition(".")[0]
            votes[old, new] += 1

    moves = {}
    for (old, new), count in votes.items():
        if previous is None or _entry(index, old, position) or _entry(index, new, previous):
            continue
        below = [each for each in index.keys(MODULES) if each.startswith(f"{old}.")]
        entries = (_entry(index, each, previous) for each in below)
        if 2 * count > sum(entry is not None and not entry.is_package for entry in entries):
            moves[old] = new
    return moves


def _entry(index: Index, module: str, position: int) -> ModuleEntry | None:
    timeline = index.module_timeline(module)
    return next(entry for bits, entry in timeline if position in Releases(bits))
