"""What `worker_device_index` bridges."""

from ..._core.probes import has_attribute, has_field
from ..declaration import Compared, Shape, Shim, no_known_shape
from ..features import Feature
from ..understanding import Switches


def detect() -> str:
    mapping = "vllm.platforms.interface:Platform.logical_device_id_to_visible_device_id"
    if has_attribute(mapping):
        if has_field("vllm.config:ParallelConfig", "assigned_physical_gpu_ids"):
            return "assigned"
    elif has_attribute("vllm.v1.engine.utils:set_device_control_env_var"):
        return "narrowed"
    raise no_known_shape("the way in which an engine gets its devices")


SHIM = Shim(
    name="device_index",
    exports={"worker_device_index": "index"},
    upstream=(
        "vllm.platforms.interface:Platform.logical_device_id_to_visible_device_id",
        "vllm.platforms.interface:set_assigned_physical_gpu_ids",
        "vllm.config.parallel:ParallelConfig.assigned_physical_gpu_ids",
    ),
    remedy="Get a worker's device from vllm_compat.worker_device_index().",
    detect=detect,
    shapes=(
        Shape("narrowed", "<0.24", "bridged", "a variable hides other engines' devices"),
        Shape("assigned", ">=0.24", "bridged", "the config lists the engine's devices"),
    ),
    compared=(
        Compared(Feature.TENSOR_PARALLEL),
        Compared(Feature.PIPELINE_PARALLEL),
        Compared(Feature.DATA_PARALLEL),
    ),
    switches=Switches(stands_in_for=("vllm.v1.worker.gpu_worker:Worker.init_device",)),
)
