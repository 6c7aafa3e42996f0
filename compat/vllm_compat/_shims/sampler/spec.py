"""What `TorchSampler` bridges."""

from ..._core.probes import has_parameter
from ..declaration import Compared, Shape, Shim
from ..features import Feature


def detect() -> str:
    scorer = "vllm.v1.worker.gpu.sample.prompt_logprob:PromptLogprobsWorker"
    return "by_mode" if has_parameter(scorer, "logprobs_mode") else "logprobs"


SHIM = Shim(
    name="sampler",
    exports={
        "TorchSampler": "sampler",
        "SampledStep": "sampler",
        "check_sampling_params": "refusals",
    },
    upstream=(
        "vllm.v1.sample.sampler:Sampler",
        "vllm.v1.structured_output.utils:apply_grammar_bitmask",
    ),
    remedy="Sample with vllm_compat.TorchSampler, which needs no Triton.",
    detect=detect,
    shapes=(
        Shape("logprobs", "<0.26", "bridged", "a prompt's scores are always logprobs"),
        Shape("by_mode", ">=0.26", "bridged", "they follow `logprobs_mode`"),
    ),
    compared=(
        Compared(Feature.SAMPLING_PARAMETERS, "<0.34"),
        Compared(Feature.LOGPROBS, "<0.34"),
        Compared(Feature.PROMPT_LOGPROBS),
        Compared(Feature.STRUCTURED_OUTPUT),
        Compared(Feature.SYNC_SCHEDULING),
        Compared(Feature.ASYNC_SCHEDULING),
        Compared(Feature.ASYNC_STRUCTURED_OUTPUT, refused="<0.11.1"),
        Compared(Feature.SPECULATIVE, refused=">=0.11"),
        Compared(Feature.LOGITS_PROCESSORS, refused=">=0.11"),
    ),
)
