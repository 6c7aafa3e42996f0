"""What `register_lora_classes` bridges."""

from ..._core.probes import import_first
from ..declaration import Compared, PlainSpelling, Shape, Shim, no_known_shape
from ..features import Feature


def detect() -> str:
    classes = import_first("vllm.lora.utils:_all_lora_classes", default=None)
    if isinstance(classes, set):
        return "set"
    if isinstance(classes, tuple | list):  # another plugin may have made it a list
        return "tuple"
    raise no_known_shape("the collection of LoRA classes")


SHIM = Shim(
    name="lora_classes",
    exports={"register_lora_classes": "registration"},
    upstream=("vllm.lora.utils:_all_lora_classes",),
    remedy="Call vllm_compat.register_lora_classes(*classes).",
    detect=detect,
    shapes=(
        Shape("set", "<0.20", "bridged", "an unordered set"),
        Shape("tuple", ">=0.20", "bridged", "an ordered tuple"),
    ),
    plain=(
        PlainSpelling(
            ">=0.20", "Rebuild vllm.lora.utils._all_lora_classes, each class before its base."
        ),
    ),
    compared=(
        Compared(Feature.LORA),
        Compared(Feature.TENSOR_PARALLEL),
    ),
)
