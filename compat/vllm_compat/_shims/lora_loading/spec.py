"""What `load_lora_adapter` bridges."""

from ..._bridges.resolving import resolve
from ..._core.probes import has_attribute, has_field, has_parameter
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Record

TENSOR_REQUEST = "vllm.lora.request:_TensorLoRARequest"


def detect() -> str:
    if has_attribute(TENSOR_REQUEST):
        if has_field(TENSOR_REQUEST, "_lora_tensors") and has_field(TENSOR_REQUEST, "_peft_config"):
            return "tensors"
        raise no_known_shape("the request for a LoRA adapter in memory")
    loader = resolve("vllm.lora.lora_model:LoRAModel").from_lora_tensors
    if has_parameter(loader, "embeddings"):
        return "extra_vocabulary"
    if has_parameter(loader, "tensors") and has_parameter(loader, "peft_helper"):
        return "paths"
    raise no_known_shape("the loader of LoRA adapters")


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
    records=(
        Record(
            "vllm.lora.request:LoRARequest",
            read=("lora_int_id", "lora_name", "lora_path"),
            passed_on=(
                *("base_model_name", "is_3d_lora_weight", "load_inplace", "long_lora_max_len"),
                # Other places of the files. Tensors in memory stand for those.
                *("lora_local_path", "tensorizer_config_dict"),
                *("_lora_tensors", "_peft_config"),  # of vLLM's private subclass
            ),
        ),
    ),
)
