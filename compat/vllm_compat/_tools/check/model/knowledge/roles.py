"""The places where vLLM takes a class by a plain string, so that no annotation tells its role."""

from ....index.model.symbols import Symbol

WORKERS = "vllm.v1.worker."
ENGINE = ("vllm.v1.engine.", "vllm.v1.core.", "vllm.v1.executor.", WORKERS)
"""The packages that every deployment runs."""

WORKER_BASE = Symbol("vllm.v1.worker.worker_base", "WorkerBase")
WORKER_WRAPPER = Symbol("vllm.v1.worker.worker_base", "WorkerWrapperBase")
WORKER_SETTING = "worker_cls"
EXTENSION_SETTING = "worker_extension_cls"
"""vLLM makes this class the last base of the worker's."""
WORKER_CALL = "collective_rpc"
"""The method of engines and executors that calls a method of each worker, by its name."""
WORKER_CALL_PARAMETERS = ("method", "timeout", "args", "kwargs")

SETTING_ROLES = {
    WORKER_SETTING: WORKER_BASE,
    "scheduler_cls": Symbol("vllm.v1.core.sched.interface", "SchedulerInterface"),
    "distributed_executor_backend": Symbol("vllm.v1.executor.abstract", "Executor"),
    "logits_processors": Symbol("vllm.v1.sample.logits_processor.interface", "LogitsProcessor"),
    "stat_loggers": Symbol("vllm.v1.metrics.loggers", "StatLoggerBase"),
    "kv_connector": Symbol(
        "vllm.distributed.kv_transfer.kv_connector.v1.base", "KVConnectorBase_V1"
    ),
    "ec_connector": Symbol("vllm.distributed.ec_transfer.ec_connector.base", "ECConnectorBase"),
}
"""The settings that name a class, with what vLLM uses that class as."""
MODULE_SETTINGS = {
    "kv_connector": "kv_connector_module_path",
    "ec_connector": "ec_connector_module_path",
}
"""Of those, the ones that hold a bare name, with the setting that holds its module."""
CLASS_SETTINGS = frozenset({*SETTING_ROLES, *MODULE_SETTINGS.values(), EXTENSION_SETTING})

_BACKENDS = "vllm.v1.attention.backend"
HOOK_ROLES = {
    "get_attn_backend_cls": Symbol(_BACKENDS, "AttentionBackend"),
    "get_impl_cls": Symbol(_BACKENDS, "AttentionImpl"),
    "get_builder_cls": Symbol(_BACKENDS, "AttentionMetadataBuilder"),
    "get_device_communicator_cls": Symbol(
        "vllm.distributed.device_communicators.base_device_communicator", "DeviceCommunicatorBase"
    ),
    "get_punica_wrapper": Symbol("vllm.lora.punica_wrapper.punica_base", "PunicaWrapperBase"),
    "get_static_graph_wrapper_cls": Symbol(
        "vllm.compilation.base_static_graph", "AbstractStaticGraphWrapper"
    ),
    "get_compile_backend": Symbol("vllm.compilation.compiler_interface", "CompilerInterface"),
}
"""The same for methods. An attention backend that has no base of vLLM's has two of them too."""
