"""What the layers' shims bridge."""

from ..._bridges.resolving import resolve
from ..._core.probes import (
    has_field,
    has_parameter,
    mentions,
    module_exists,
)
from ..._core.signatures import Parameters
from ..common.declaration import BaseClass, PlainSpelling, Shape, Shim, no_known_shape
from ..common.lookups import exists, find
from ..common.understanding import Record, Switches
from .moe_fields import RECORDS, SWITCHES


def _detect_ops() -> str:
    module = "vllm.model_executor.custom_op"
    if exists(f"{module}:CustomOp.register_oot"):
        if exists(f"{module}:CustomOp.op_registry_oot"):
            return "custom_op"
        shared = ("op_registry_oot", "PluggableLayer.register_oot")
        if all(exists(f"{module}:{name}") for name in shared):
            return "pluggable_layer"
    raise no_known_shape("the registry of op overrides")


OPS = Shim(
    name="ops",
    exports={"register_ops": "op_registration"},
    upstream=(
        "vllm.model_executor.custom_op:CustomOp.register_oot",
        "vllm.model_executor.custom_op:op_registry_oot",
        "vllm.model_executor.models.transformers.fusers.rms_norm:TPAwareRMSNorm",
    ),
    remedy="Call vllm_compat.register_ops(), which refuses a name that vLLM lacks.",
    detect=_detect_ops,
    shapes=(
        Shape("custom_op", "<0.15", "bridged", "`CustomOp` holds the registry"),
        Shape("pluggable_layer", ">=0.15", "bridged", "it is shared with `PluggableLayer`"),
    ),
)


_GATED_NORM = "vllm.model_executor.layers.layernorm:RMSNormGated"


def _detect_rms_norm_gated() -> str:
    layer = find(_GATED_NORM)
    if layer is None:
        # Its forerunner, which was no op, stood beside its kernel.
        if module_exists("vllm.model_executor.layers.fla.ops.layernorm_guard"):
            return "absent"
    elif has_parameter(layer, "activation") and mentions(layer.forward_native, "activation"):
        return "honoured"
    elif mentions(layer.forward_native, "silu"):
        return "ignored" if has_parameter(layer, "activation") else "silu_only"
    raise no_known_shape("RMSNormGated")


RMS_NORM_GATED = Shim(
    name="rms_norm_gated",
    exports={"RMSNormGated": "rms_norm_gated"},
    upstream=(_GATED_NORM,),
    remedy="Derive from vllm_compat.RMSNormGated.",
    detect=_detect_rms_norm_gated,
    shapes=(
        Shape("absent", "<0.11.1", "unavailable", "no such layer"),
        Shape("silu_only", ">=0.11.1,<0.17", "bridged", "no `activation` argument"),
        Shape("ignored", ">=0.17,<0.20", "bridged", "`forward_native` ignores `activation`"),
        Shape("honoured", ">=0.20", "native", "`activation` is honoured"),
    ),
    plain=(
        PlainSpelling(">=0.20", "Derive from vllm.model_executor.layers.layernorm.RMSNormGated."),
    ),
    bases=(
        BaseClass(
            "RMSNormGated",
            _GATED_NORM,
            adapted=("__init__", "activation"),
        ),
    ),
    switches=Switches(stands_in_for=(_GATED_NORM,)),
)


def _detect_lora_classes() -> str:
    classes = find("vllm.lora.utils:_all_lora_classes")
    if isinstance(classes, set):
        return "set"
    if isinstance(classes, tuple | list):  # another plugin may have made it a list
        return "tuple"
    raise no_known_shape("the collection of LoRA classes")


LORA_CLASSES = Shim(
    name="lora_classes",
    exports={"register_lora_classes": "lora_classes"},
    upstream=("vllm.lora.utils:_all_lora_classes",),
    remedy="Call vllm_compat.register_lora_classes(*classes).",
    detect=_detect_lora_classes,
    shapes=(
        Shape("set", "<0.20", "bridged", "an unordered set"),
        Shape("tuple", ">=0.20", "bridged", "an ordered tuple"),
    ),
    plain=(
        PlainSpelling(
            ">=0.20", "Rebuild vllm.lora.utils._all_lora_classes, each class before its base."
        ),
    ),
)


TENSOR_REQUEST = "vllm.lora.request:_TensorLoRARequest"


def _detect_lora_loading() -> str:
    request = find(TENSOR_REQUEST)
    if request is not None:
        if has_field(request, "_lora_tensors") and has_field(request, "_peft_config"):
            return "tensors"
        raise no_known_shape("the request for a LoRA adapter in memory")
    loader = resolve("vllm.lora.lora_model:LoRAModel").from_lora_tensors
    if has_parameter(loader, "embeddings"):
        return "extra_vocabulary"
    if has_parameter(loader, "tensors") and has_parameter(loader, "peft_helper"):
        return "paths"
    raise no_known_shape("the loader of LoRA adapters")


LORA_LOADING = Shim(
    name="lora_loading",
    exports={"load_lora_adapter": "lora_loading"},
    upstream=(
        "vllm.lora.lora_model:LoRAModel.from_lora_tensors",
        "vllm.lora.lora_model:LoRAModel.from_local_checkpoint",
    ),
    remedy="Load the adapter with vllm_compat.load_lora_adapter().",
    detect=_detect_lora_loading,
    shapes=(
        Shape("extra_vocabulary", "<0.12", "bridged", "an adapter may add to the vocabulary"),
        Shape("paths", ">=0.12,<0.35", "bridged", "the worker's manager loads only files"),
        Shape("tensors", ">=0.35", "bridged", "it also takes a private request with tensors"),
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


LORA_MIXIN = "vllm.v1.worker.lora_model_runner_mixin:LoRAModelRunnerMixin"
PUNICA = "vllm.lora.punica_wrapper.punica_cpu:PunicaWrapperCPU"


def _detect_lora_driver() -> str:
    manager = resolve("vllm.lora.model_manager:LoRAModelManager")
    used = ("set_adapter_mapping", "_get_lora_layer_weights")
    if not all(hasattr(manager, name) for name in used) or not exists(PUNICA):
        raise no_known_shape("the manager of LoRA adapters")
    if has_field(resolve("vllm.config.lora:LoRAConfig"), "lora_extra_vocab_size"):
        return "extra_vocabulary"
    if mentions(manager.set_adapter_mapping, "_last_slot_layout"):
        expand = resolve("vllm.lora.ops.torch_ops.lora_ops:bgmv_expand_slice")
        return "sound" if mentions(expand, "masked_fill") else "last_slot"
    if mentions(manager.set_adapter_mapping, "_last_mapping"):
        return "stale_slots"
    raise no_known_shape("the mapping of tokens to LoRA adapters")


LORA_DRIVER = Shim(
    name="lora_driver",
    exports={"LoRADriver": "lora_driver", "TorchPunicaWrapper": "lora_punica"},
    upstream=(LORA_MIXIN, PUNICA),
    remedy="Serve adapters with vllm_compat.LoRADriver and vllm_compat.TorchPunicaWrapper.",
    detect=_detect_lora_driver,
    shapes=(
        Shape("extra_vocabulary", "<0.12", "bridged", "the logits are wider than the vocabulary"),
        Shape("stale_slots", ">=0.12,<0.26", "bridged", "a mapping outlasts an adapter's move"),
        Shape("last_slot", ">=0.26,<0.33", "bridged", "no adapter means the last slot's"),
        Shape("sound", ">=0.33", "bridged", "the ops skip tokens without an adapter"),
    ),
    records=(
        Record(
            "vllm.config.lora:LoRAConfig",
            read=("target_modules",),
            passed_on=(
                *("max_lora_rank", "max_loras", "max_cpu_loras", "lora_dtype"),
                *("fully_sharded_loras", "enable_embedding_modules", "lora_extra_vocab_size"),
                *("enable_mixed_moe_lora_format", "enable_moe_shared_loras"),
                "max_expert_lora_rank",
            ),
            irrelevant=(
                *("specialize_active_lora", "split_k_reduction"),  # for the GPU's kernels
                "default_mm_loras",  # the front end gives those to the requests
                "max_lora_cls_labels",  # for pooling models, which are refused
            ),
            refused=("bias_enabled", "enable_tower_connector_lora"),
        ),
    ),
    bases=(BaseClass("TorchPunicaWrapper", PUNICA, adapted=()),),
)


_MOE = "vllm.model_executor.layers.fused_moe"
_RUNNER = f"{_MOE}.runner.moe_runner:MoERunner"


def _detect_moe() -> str:
    method = resolve(f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase")
    is_monolithic = hasattr(method, "apply_monolithic")
    if has_parameter(method.apply_monolithic if is_monolithic else method.apply, "router_logits"):
        if is_monolithic and exists(f"{_RUNNER}._fused_output_is_reduced"):
            return "runner"
        if exists(f"{_MOE}.layer:FusedMoE.maybe_all_reduce_tensor_model_parallel"):
            return "monolithic" if is_monolithic else "apply"
    raise no_known_shape("the call of a MoE method, or the sum of its output")


MOE = Shim(
    name="moe",
    exports={
        "MoEMethod": "moe_method",
        "QuantizedMoEMethod": "moe_method",
        "MoEOutput": "moe_method",
        "MoESettings": "moe_settings",
    },
    upstream=(
        f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase.apply",
        f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase.apply_monolithic",
        f"{_MOE}.unquantized_fused_moe_method:UnquantizedFusedMoEMethod.apply",
        f"{_MOE}.layer:FusedMoE.maybe_all_reduce_tensor_model_parallel",
        f"{_MOE}.layer:FusedMoE.reduce_results",
        f"{_MOE}.shared_fused_moe:SharedFusedMoE",
    ),
    remedy="Write the routing and the experts on vllm_compat.MoEMethod.",
    detect=_detect_moe,
    shapes=(
        Shape("apply", "<0.15", "bridged", "`apply` gets the router's logits"),
        Shape("monolithic", ">=0.15,<0.20", "bridged", "`apply_monolithic` does"),
        Shape("runner", ">=0.20", "bridged", "`MoERunner` does the all-reduce"),
    ),
    records=RECORDS,
    switches=SWITCHES,
    bases=(
        BaseClass(
            "MoEMethod",
            f"{_MOE}.unquantized_fused_moe_method:UnquantizedFusedMoEMethod",
            adapted=(
                "route",
                "run_experts",
                "apply",
                "apply_monolithic",
                "get_fused_moe_quant_config",
            ),
        ),
        BaseClass(
            "QuantizedMoEMethod",
            f"{_MOE}.fused_moe_method_base:FusedMoEMethodBase",
            adapted=(
                "route",
                "run_experts",
                "apply",
                "apply_monolithic",
                "get_fused_moe_quant_config",
            ),
        ),
    ),
)


def _detect_expert_mapping() -> str:
    function = find(f"{_MOE}.layer:fused_moe_make_expert_params_mapping")
    if function is not None and {"model", "ckpt_gate_proj_name"} <= Parameters.of(function).names:
        return "function"
    method = find(f"{_MOE}.layer:FusedMoE.make_expert_params_mapping")
    if method is not None:
        first = Parameters.of(method).positional[:1]
        if "model" in first:
            return "model"
        if "ckpt_gate_proj_name" in first:
            return "method"
    raise no_known_shape("the mapping of expert weights")


EXPERT_MAPPING = Shim(
    name="expert_mapping",
    exports={"make_expert_params_mapping": "expert_mapping"},
    upstream=(
        f"{_MOE}.layer:FusedMoE.make_expert_params_mapping",
        f"{_MOE}.layer:fused_moe_make_expert_params_mapping",
    ),
    remedy="Call vllm_compat.make_expert_params_mapping(model, ...).",
    detect=_detect_expert_mapping,
    shapes=(
        Shape("method", "<0.14", "bridged", "a method of `FusedMoE`"),
        Shape("model", ">=0.14,<0.20", "bridged", "it takes `model`"),
        Shape("function", ">=0.20", "native", "`fused_moe_make_expert_params_mapping`"),
    ),
    plain=(
        PlainSpelling(
            ">=0.20", "Call fused_moe.layer.fused_moe_make_expert_params_mapping(model, ...)."
        ),
    ),
)


LOADER_CLASS = "vllm.model_executor.models.utils:AutoWeightsLoader"


def _detect_weights_loader() -> str:
    loader = resolve(LOADER_CLASS)
    skips = has_parameter(loader, "skip_prefixes") and has_parameter(loader, "skip_substrs")
    takes_suffixes = has_parameter(loader, "ignore_unexpected_suffixes")
    if skips and takes_suffixes:
        return "skips"
    if mentions(find(f"{LOADER_CLASS}._load_module"), "_can_ignore_unexpected"):
        if skips:
            return "no_suffixes"
        if (
            mentions(loader.load_weights, "_filter_skipped")
            and mentions(find(f"{LOADER_CLASS}._filter_skipped"), "_can_skip")
            and mentions(find(f"{LOADER_CLASS}._can_skip"), "aliased_params")
        ):
            return "aliases"
    raise no_known_shape("AutoWeightsLoader")


WEIGHTS_LOADER = Shim(
    name="weights_loader",
    exports={"AutoWeightsLoader": "weights_loader"},
    upstream=(f"{LOADER_CLASS}.__init__",),
    remedy="Use vllm_compat.AutoWeightsLoader in place of vLLM's class. It takes skip_prefixes, "
    "skip_substrs and ignore_unexpected_suffixes on every release.",
    detect=_detect_weights_loader,
    shapes=(
        Shape("no_suffixes", "<0.11.1", "bridged", "no `ignore_unexpected_suffixes`"),
        Shape("skips", ">=0.11.1,<0.29", "native", "`skip_prefixes` and `skip_substrs`"),
        Shape("aliases", ">=0.29", "bridged", "it skips only a tied weight's other names"),
    ),
    plain=(
        PlainSpelling(">=0.11.1,<0.29", "Use vllm.model_executor.models.utils.AutoWeightsLoader."),
    ),
    bases=(BaseClass("AutoWeightsLoader", LOADER_CLASS, adapted=("__init__",)),),
)
