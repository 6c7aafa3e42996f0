"""What `load_lora_adapter` bridges."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_attribute, has_parameter
from ..declaration import Compared, Shape, Shim
from ..features import Feature

TENSOR_REQUEST = "vllm.lora.request:_TensorLoRARequest"


def detect() -> str:
    if has_attribute(TENSOR_REQUEST):
        return "tensors"
    loader = resolve("vllm.lora.lora_model:LoRAModel").from_lora_tensors
    return "extra_vocabulary" if has_parameter(loader, "embeddings") else "paths"


SHIM = Shim(
    name="lora_loading",
    exports={"load_lora_adapter": "loading"},
    upstream=(
        "vllm.lora.lora_model:LoRAModel.from_lora_tensors",
        "vllm.lora.lora_model:LoRAModel.from_local_checkpoint",
    ),
    remedy="Load the adapter with vllm_compat.load_lora_adapter().",
    detect=detect,
    shapes=(
        Shape("extra_vocabulary", "<0.12", "bridged", "an adapter may add to the vocabulary"),
        Shape("paths", ">=0.12,<0.35", "bridged", "the worker's manager loads only files"),
        Shape("tensors", ">=0.35", "bridged", "it also takes a private request with tensors"),
    ),
    compared=(
        Compared(Feature.LORA),
        Compared(Feature.LORA_EXTRA_VOCABULARY, refused=">=0.12"),
        Compared(Feature.LORA_PATTERNS, refused="<0.32"),
    ),
)
