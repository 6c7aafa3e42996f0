"""What `replace_rejection_sample` bridges."""

from ..._core.probes import has_attribute, has_module, has_parameter, import_first
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature


def detect() -> str:
    function = import_first("vllm.v1.sample.rejection_sampler:rejection_sample", default=None)
    if function is None:
        if has_module("vllm.v1.worker.gpu.spec_decode.rejection_sampler"):
            return "gone"
    elif has_parameter(function, "target_logits"):
        return "logits"
    elif has_parameter(function, "target_probs"):
        # That function skips the softmax for an all-greedy batch.
        if has_attribute("vllm.v1.sample.rejection_sampler:compute_probs"):
            return "raw_if_greedy"
        if has_attribute("vllm.v1.sample.rejection_sampler:apply_sampling_constraints"):
            return "probs"
    raise no_known_shape("rejection sampling")


SHIM = Shim(
    name="rejection_sample",
    exports={"replace_rejection_sample": "replacement"},
    upstream=("vllm.v1.sample.rejection_sampler:rejection_sample",),
    remedy="Install it with vllm_compat.replace_rejection_sample(function).",
    detect=detect,
    shapes=(
        Shape("raw_if_greedy", "<0.11.1", "bridged", "probabilities, but logits if all greedy"),
        Shape("probs", ">=0.11.1,<0.16", "bridged", "probabilities"),
        Shape("logits", ">=0.16,<0.34", "bridged", "logits, and options from 0.20"),
        Shape("gone", ">=0.34", "unavailable", "no such function"),
    ),
    compared=(
        Compared(Feature.SPECULATIVE, releases="<0.34"),
        Compared(Feature.RUNNER_V1, releases="<0.34"),
        Compared(Feature.RUNNER_V2, releases=">=0.12", refused=">=0.12"),
    ),
)
