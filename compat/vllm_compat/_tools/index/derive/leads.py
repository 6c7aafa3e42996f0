"""What some definitions became, where the matcher can't guess it. Model-labelled from the source.

A lead needs proof like any other guess, and without it is shown as a successor.
"""

_EAGLE = "vllm.v1.worker.gpu.spec_decode.eagle.cudagraph"
_SPECULATOR = "vllm.v1.worker.gpu.spec_decode.autoregressive.cudagraph_utils"
_LINEAR = "vllm.model_executor.kernels.linear"
_MAMBA = "vllm.model_executor.layers.mamba"

LEADS = {
    "vllm.config.compilation:CompilationLevel": "vllm.config.compilation:CompilationMode",
    # Each V0 executor was folded into its V1 subclass.
    "vllm.executor.ray_distributed_executor:RayDistributedExecutor": (
        "vllm.v1.executor.ray_executor:RayDistributedExecutor"
    ),
    "vllm.executor.uniproc_executor:ExecutorWithExternalLauncher": (
        "vllm.v1.executor.uniproc_executor:ExecutorWithExternalLauncher"
    ),
    "vllm.attention.backends.utils:PAD_SLOT_ID": "vllm.v1.attention.backends.utils:PAD_SLOT_ID",
    "vllm.inputs.data:ProcessorInputs": "vllm.inputs.engine:EngineInput",
    "vllm.inputs.data:TokenInputs": "vllm.inputs.engine:TokensInput",
    # Its old name went to a new base class.
    f"{_MAMBA}.gdn_linear_attn:GatedDeltaNetAttention": (
        f"{_MAMBA}.gdn.qwen_gdn_linear_attn:QwenGatedDeltaNetAttention"
    ),
    f"{_EAGLE}:DecodeEagleCudaGraphManager": f"{_SPECULATOR}:DecodeSpeculatorCudaGraphManager",
    f"{_EAGLE}:PrefillEagleCudaGraphManager": f"{_SPECULATOR}:PrefillSpeculatorCudaGraphManager",
    "vllm.v1.sample.logits_processor:LOGITSPROCS_GROUP": (
        "vllm.v1.worker.gpu.sample.logits_processor.loader:LOGITSPROCS_GROUP"
    ),
    "vllm.v1.sample.sampler:_SAMPLING_EPS": "vllm.sampling_params:_SAMPLING_EPS",
    # These siblings were renamed together, and resemble each other.
    f"{_LINEAR}.scaled_mm.aiter:AiterInt8ScaledMMLinearKernel": (
        f"{_LINEAR}.int8.aiter:AiterInt8LinearKernel"
    ),
    f"{_LINEAR}.scaled_mm.cpu:CPUInt8ScaledMMLinearKernel": (
        f"{_LINEAR}.int8.cpu:CPUInt8LinearKernel"
    ),
    f"{_LINEAR}.scaled_mm.cutlass:CutlassInt8ScaledMMLinearKernel": (
        f"{_LINEAR}.int8.cutlass:CutlassInt8LinearKernel"
    ),
    f"{_LINEAR}.scaled_mm.ScaledMMLinearKernel:Int8ScaledMMLinearKernel": (
        f"{_LINEAR}.int8.base:Int8LinearKernel"
    ),
    f"{_LINEAR}.scaled_mm.rocm:ROCmFP8ScaledMMLinearKernel": (
        f"{_LINEAR}.fp8.rocm:ROCmFp8LinearKernel"
    ),
    f"{_LINEAR}.scaled_mm.xpu:XPUW8A16FP8LinearKernel": (
        f"{_LINEAR}.fp8.xpu:XPUW8A16Fp8LinearKernel"
    ),
    f"{_LINEAR}.scaled_mm.pytorch:PerTensorTorchFP8ScaledMMLinearKernel": (
        f"{_LINEAR}.fp8.pytorch:PerTensorTorchFp8LinearKernel"
    ),
    f"{_LINEAR}.scaled_mm.pytorch:RowWiseTorchFP8ScaledMMLinearKernel": (
        f"{_LINEAR}.fp8.pytorch:RowWiseTorchFp8LinearKernel"
    ),
    f"{_LINEAR}.scaled_mm.pytorch:ChannelWiseTorchFP8ScaledMMLinearKernel": (
        f"{_LINEAR}.fp8.pytorch:ChannelWiseTorchFp8LinearKernel"
    ),
}
