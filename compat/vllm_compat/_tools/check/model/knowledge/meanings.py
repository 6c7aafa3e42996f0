"""What changed in vLLM behind a name that stayed. tests/vllm/test_meanings.py observes each row.

A class of vLLM's is given by its last name, and stands for its subclasses too.
"""

from typing import NamedTuple


class Reads(NamedTuple):
    attribute: str
    of: str = ""
    """The owner's class."""
    through: str = ""
    """The owner's last name, for an owner that seldom has a known type."""
    within: str = ""
    """A base of the class that holds the code."""


class Sets(NamedTuple):
    """On another object than `self`."""

    attribute: str
    of: str = ""


class Indexes(NamedTuple):
    """On another object than `self`."""

    attribute: str
    of: str = ""


class Calls(NamedTuple):
    function: str
    within: str = ""
    without: str = ""
    """A parameter that the call leaves to its default."""


class Replaces(NamedTuple):
    """Overrides a method, or patches a function."""

    function: str
    of: str = ""


class MeasuresKvCache(NamedTuple):
    """Reads or spells the axes of a tensor that it gets as `kv_cache` or in `kv_caches`."""


Use = Reads | Sets | Indexes | Calls | Replaces | MeasuresKvCache


class Meaning(NamedTuple):
    name: str
    since: str
    """The first release with the new meaning."""
    change: str
    remedy: str
    uses: tuple[Use, ...]
    unless: tuple[str, ...] = ()
    """A backend that has one of these names in its code decides the matter itself."""


KV_CACHE_PARAMETERS = ("kv_cache", "kv_caches", "kv_layer")
AXIS_READERS = ("shape", "size", "stride", "unbind")
AXIS_SETTERS = ("view", "reshape")

_OWN_LAYOUT = ("get_kv_cache_shape",)
_OWN_RUNNER_CHOICE = ("use_v2_model_runner", "uses_v2_model_runner", "set_model_runner_policy")
_CHOOSE_A_RUNNER = "Handle both runners, or choose one with set_model_runner_policy()."

MEANINGS = (
    Meaning(
        "capture-size-order",
        since="0.11.1",
        change="cudagraph_capture_sizes is in ascending order, and was in descending order",
        remedy="Sort the sizes, or take max() and min(), before you rely on their order.",
        uses=(Indexes("cudagraph_capture_sizes", of="CompilationConfig"),),
    ),
    Meaning(
        "fp8-block-scale",
        since="0.13.0",
        change="an FP8 block scale keeps the name weight_scale_inv after loading, and was "
        "renamed to weight_scale",
        remedy='Read it with getattr_first(layer, "weight_scale_inv", "weight_scale").',
        uses=(Reads("weight_scale", within="Fp8LinearMethod"),),
    ),
    Meaning(
        "rejection-logits",
        since="0.16.0",
        change="rejection_sample() gets the target model's logits, and got its probabilities",
        remedy="Replace it with replace_rejection_sample(), which gives the one that you name.",
        uses=(Calls("rejection_sample"), Replaces("rejection_sample")),
    ),
    Meaning(
        "supported-tasks",
        since="0.16.0",
        change="init_app_state() sets up only generation unless it gets supported_tasks, and "
        "used to ask the engine",
        remedy="Pass supported_tasks=await client.get_supported_tasks() where it is accepted.",
        uses=(Calls("init_app_state", without="supported_tasks"),),
    ),
    Meaning(
        "block-size",
        since="0.18.0",
        change="vLLM overwrites block_size once the model is loaded, unless "
        "user_specified_block_size is set",
        remedy="Set it with set_backend_defaults(vllm_config, block_size=...).",
        uses=(Sets("block_size", of="CacheConfig"),),
        unless=(
            "user_specified_block_size",
            "update_block_size_for_backend",
            "get_preferred_block_size",
        ),
    ),
    Meaning(
        "layer-cache",
        since="0.19.0",
        change="a layer's kv_cache is the tensor itself, and was a list that held it",
        remedy="Bind it with bind_kv_cache(), and use the cache that forward() gets.",
        uses=(Indexes("kv_cache"), Sets("kv_cache")),
    ),
    Meaning(
        "gate-activation",
        since="0.20.0",
        change="RMSNormGated applies its activation, which 0.17 to 0.19 accept and ignore",
        remedy="Derive from vllm_compat.RMSNormGated, which applies it on every release.",
        uses=(Replaces("forward_oot", of="RMSNormGated"),),
    ),
    Meaning(
        "moe-reduction",
        since="0.20.0",
        change="the MoE runner sums the ranks' outputs, so an all-reduce of your own counts twice",
        remedy="Use MoEMethod, and say with MoEOutput(is_reduced=...) what you have done.",
        uses=(Calls("tensor_model_parallel_all_reduce", within="FusedMoE"),),
    ),
    Meaning(
        "blocks-first",
        since="0.23.0",
        change="the shape of FlashAttention's KV cache is (blocks, 2, tokens, heads, size), and "
        "was (2, blocks, tokens, heads, size)",
        remedy="Take the sizes from the KV cache's spec, and not from fixed axes.",
        uses=(MeasuresKvCache(),),
        unless=_OWN_LAYOUT,
    ),
    Meaning(
        "runner-batch",
        since="0.25.0",
        change="dense models run on runner V2 where Triton is installed, and it has no input_batch",
        remedy=_CHOOSE_A_RUNNER,
        uses=(Reads("input_batch", through="model_runner"),),
        unless=_OWN_RUNNER_CHOICE,
    ),
    Meaning(
        "resumed-as-new",
        since="0.25.0",
        change="dense models run on runner V2 where Triton is installed, for which a resumed "
        "request is scheduled as a new one, and resumed_req_ids stays empty",
        remedy=_CHOOSE_A_RUNNER,
        uses=(Reads("resumed_req_ids"),),
        unless=_OWN_RUNNER_CHOICE,
    ),
    Meaning(
        "packed-keys-and-values",
        since="0.26.0",
        change="the shape of FlashAttention's KV cache is (blocks, heads, tokens, 2 * size), "
        "with no axis for keys and values",
        remedy="Take the sizes from the KV cache's spec, and not from fixed axes.",
        uses=(MeasuresKvCache(),),
        unless=_OWN_LAYOUT,
    ),
    Meaning(
        "layer-binding",
        since="0.27.0",
        change="a layer may override bind_kv_cache(), as state-space layers do, and an "
        "assignment to kv_cache passes that by",
        remedy="Bind it with bind_kv_cache().",
        uses=(Sets("kv_cache"),),
    ),
    Meaning(
        "client-error",
        since="0.27.0",
        change="a ValueError from validate_request() reaches the client as an internal error, "
        "without its reason",
        remedy="Raise vllm_compat.bad_request(reason).",
        uses=(Replaces("validate_request", of="Platform"),),
        unless=("bad_request", "VLLMValidationError", "VLLMClientError"),
    ),
    Meaning(
        "customized-spec",
        since="0.28.0",
        change="the attention backend's customize_spec() may change what a layer's "
        "get_kv_cache_spec() gives",
        remedy="Describe the cache with describe_kv_cache().",
        uses=(Calls("get_kv_cache_spec", within="GPUModelRunner"),),
        unless=("customize_spec",),
    ),
    Meaning(
        "tensor-layers",
        since="0.29.0",
        change="a KVCacheTensor has layers in place of shared_by, and they don't share one region",
        remedy="Place each layer by offset, layer_stride and block_stride.",
        uses=(Reads("layers", of="KVCacheTensor"),),
        unless=("layer_stride",),
    ),
)
