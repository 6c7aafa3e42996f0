"""Parameters that the evidence can't settle, model-labelled from vLLM's source on each side.

A row's `of` limits it to subjects whose name matches one of these patterns, such as `Punica*.*`.
"""

from dataclasses import dataclass

from vllm_compat._bridges.drift import Verdict
from vllm_compat._tools.index.derive.drift.subjects import Subject


@dataclass(frozen=True)
class Ruling:
    """For the releases on the other side of the one in which the name comes or goes."""

    release: str
    name: str
    of: tuple[str, ...]
    verdict: Verdict
    value: str = ""


_MANAGERS = ("*Manager.__init__", "*Coordinator*.__init__", "get_kv_cache_coordinator")
_TABLES = ("*BlockTable*.__init__", "InputBatch.__init__")
_BLOCK_COUNTS = ("*.get_num_blocks_to_allocate",)
_V2_BATCH = ("InputBatch.__init__",)

RULINGS = (
    # Without the argument, the release acts as if it held this value.
    Ruling("0.11.1", "lora_bias_stacked", ("Punica*.*",), Verdict.IMPLIED, "None"),
    Ruling("0.19.0", "virtual_engine", ("*.__init__",), Verdict.IMPLIED, "0"),
    Ruling("0.22.0", "shared_layers", ("_allocate_kv_cache",), Verdict.IMPLIED, "{}"),
    Ruling("0.11.1", "kernel_block_sizes", _TABLES, Verdict.DERIVED, "block_sizes"),
    Ruling("0.22.0", "kernel_block_sizes", _TABLES, Verdict.DERIVED, "block_sizes"),
    Ruling("0.32.0", "kernel_block_sizes", _TABLES, Verdict.DERIVED, "block_sizes"),
    Ruling("0.24.0", "num_speculative_tokens", ("NgramProposer.*",), Verdict.DERIVED, "self.k"),
    Ruling("0.26.0", "causal", ("DFlashCudaGraphManager.capture",), Verdict.DERIVED, "self.causal"),
    # The release reads these from its config, or has no code that would use them.
    Ruling("0.11.1", "sampler", ("RejectionSampler.__init__",), Verdict.CONTEXT),
    # From 0.16 the dictionaries that hold an element tell its key and its modality.
    Ruling("0.16.0", "key", ("MultiModalFieldElem.__init__",), Verdict.CONTEXT),
    Ruling("0.16.0", "modality", ("MultiModalFieldElem.__init__",), Verdict.CONTEXT),
    Ruling("0.22.0", "model", ("*WeightTransferEngine.__init__",), Verdict.CONTEXT),
    Ruling("0.23.0", "scheduler_block_size", _MANAGERS, Verdict.CONTEXT),
    Ruling("0.23.0", "max_tokens", ("RequestState.add_request",), Verdict.CONTEXT),
    Ruling("0.23.0", "num_computed_tokens_np", _V2_BATCH, Verdict.CONTEXT),
    Ruling("0.23.0", "num_computed_prefill_tokens_np", _V2_BATCH, Verdict.CONTEXT),
    Ruling("0.23.0", "prefill_len_np", _V2_BATCH, Verdict.CONTEXT),
    Ruling("0.23.0", "max_seq_len_np", _V2_BATCH, Verdict.CONTEXT),
    # It tells only of a hit that ends inside a block, which no earlier release has.
    Ruling("0.26.0", "num_local_computed_tokens", _BLOCK_COUNTS, Verdict.CONTEXT),
    # It only let runner V1 save work, by cascade attention.
    Ruling("0.34.0", "num_common_prefix_blocks", ("SchedulerOutput.__init__",), Verdict.CONTEXT),
    # The V1 engine never swapped, and only held this against the size of the memory.
    Ruling("0.18.0", "swap_space", ("*.__init__",), Verdict.CONTEXT),
    # The default asks for an engine or a runner that has gone.
    Ruling("0.11.1", "use_v1", ("*",), Verdict.NONE),
    Ruling("0.34.0", "use_v2_model_runner", ("*",), Verdict.NONE),
)


def ruling_on(subject: Subject, release: str, name: str) -> Ruling | None:
    rulings = (each for each in RULINGS if (each.release, each.name) == (release, name))
    return next((each for each in rulings if subject.is_named(each.of)), None)
