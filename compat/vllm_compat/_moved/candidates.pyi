# Written by scripts/moves_module.py.
# mypy: ignore-errors
from typing import Any

from vllm.v1.attention.backend import AttentionMetadataBuilder as AttentionMetadataBuilder
from vllm.model_executor.layers.quantization.auto_awq import AutoAWQConfig as AutoAWQConfig
from vllm.config.compilation import CompilationMode as CompilationMode
from vllm.models.deepseek_v4.attention import DeepseekV4Attention as DeepseekV4Attention
from vllm.model_executor.layers.fused_moe.layer import FusedMoEFactory as FusedMoEFactory
FusedMoE = FusedMoEFactory
from vllm.model_executor.layers.fused_moe.layer import FusedMoEFactory as FusedMoEFactory
from vllm.model_executor.layers.mla import MultiHeadLatentAttentionWrapper as MultiHeadLatentAttentionWrapper
from vllm.v1.executor.ray_executor import RayDistributedExecutor as RayDistributedExecutor
from vllm.v1.worker.gpu.buffer_utils import _load_ptr as _load_ptr
from vllm.v1.executor.ray_utils import _wait_until_pg_ready as _wait_until_pg_ready
from vllm.model_executor.layers.mamba.linear.minimax_linear_attn import clear_linear_attention_cache_for_new_sequences as clear_linear_attention_cache_for_new_sequences
from vllm.compilation.passes.inductor_pass import get_pass_context as get_pass_context
from vllm.model_executor.layers.mamba.linear.minimax_linear_attn import linear_attention_prefill_and_mix as linear_attention_prefill_and_mix
from vllm.utils.math_utils import next_power_of_2 as next_power_of_2

from vllm.attention.backends.abstract import *
from vllm.attention.backends.registry import *
from vllm.attention.layer import *
from vllm.attention.layers.mm_encoder_attention import *
from vllm.attention.selector import *
from vllm.compilation.inductor_pass import *
from vllm.compilation.passes.inductor_pass import *
from vllm.compilation.passes.vllm_inductor_pass import *
from vllm.compilation.vllm_inductor_pass import *
from vllm.config import *
from vllm.config.compilation import *
from vllm.config.vllm import *
from vllm.entrypoints.chat_utils import *
from vllm.entrypoints.generate.base.protocol import *
from vllm.entrypoints.openai.chat_completion.protocol import *
from vllm.entrypoints.openai.chat_completion.serving import *
from vllm.entrypoints.openai.completion.serving import *
from vllm.entrypoints.openai.engine.protocol import *
from vllm.entrypoints.openai.engine.serving import *
from vllm.entrypoints.openai.protocol import *
from vllm.entrypoints.openai.serving_chat import *
from vllm.entrypoints.openai.serving_completion import *
from vllm.entrypoints.openai.serving_engine import *
from vllm.entrypoints.openai.tool_parsers.glm4_moe_tool_parser import *
from vllm.executor.ray_distributed_executor import *
from vllm.executor.ray_utils import *
from vllm.inputs.data import *
from vllm.inputs.llm import *
from vllm.lora.layers import *
from vllm.lora.layers.vocab_parallel_embedding import *
from vllm.lora.layers.vocal_parallel_embedding import *
from vllm.model_executor.custom_op import *
from vllm.model_executor.layers.attention.attention import *
from vllm.model_executor.layers.attention.mla_attention import *
from vllm.model_executor.layers.attention.mm_encoder_attention import *
from vllm.model_executor.layers.deepseek_compressor import *
from vllm.model_executor.layers.deepseek_v4_attention import *
from vllm.model_executor.layers.fla.ops.l2norm import *
from vllm.model_executor.layers.fla.ops.layernorm_guard import *
from vllm.model_executor.layers.fla.ops.utils import *
from vllm.model_executor.layers.fused_moe.expert_map_manager import *
from vllm.model_executor.layers.fused_moe.fused_moe_method_base import *
from vllm.model_executor.layers.fused_moe.layer import *
from vllm.model_executor.layers.fused_moe.routed_experts import *
from vllm.model_executor.layers.fused_moe.runner.default_moe_runner import *
from vllm.model_executor.layers.fused_moe.runner.moe_runner import *
from vllm.model_executor.layers.fused_moe.shared_fused_moe import *
from vllm.model_executor.layers.fused_moe.unquantized_fused_moe_method import *
from vllm.model_executor.layers.mamba.linear.bailing_linear_attn import *
from vllm.model_executor.layers.mamba.linear.minimax_linear_attn import *
from vllm.model_executor.layers.mamba.linear_attn import *
from vllm.model_executor.layers.minimax_rms_norm.rms_norm_tp import *
from vllm.model_executor.layers.mla import *
from vllm.model_executor.layers.pooler import *
from vllm.model_executor.layers.pooler.abstract import *
from vllm.model_executor.layers.pooler.special import *
from vllm.model_executor.layers.quantization.auto_awq import *
from vllm.model_executor.layers.quantization.awq_marlin import *
from vllm.model_executor.layers.quantization.compressed_tensors.compressed_tensors_moe import *
from vllm.model_executor.layers.quantization.compressed_tensors.compressed_tensors_moe.compressed_tensors_moe import *
from vllm.model_executor.layers.quantization.compressed_tensors.compressed_tensors_moe.compressed_tensors_moe_w8a8_fp8 import *
from vllm.model_executor.layers.shared_fused_moe.shared_fused_moe import *
from vllm.model_executor.model_loader.utils import *
from vllm.model_executor.models.bailing_moe_linear import *
from vllm.model_executor.models.deepseek_v4 import *
from vllm.model_executor.models.minimax_text_01 import *
from vllm.model_executor.utils import *
from vllm.models.deepseek_v4.attention import *
from vllm.models.deepseek_v4.compressor import *
from vllm.models.deepseek_v4.nvidia.model import *
from vllm.models.deepseek_v4.quant_config import *
from vllm.profiler.gpu_profiler import *
from vllm.profiler.wrapper import *
from vllm.renderers.chat_utils import *
from vllm.renderers.chat_utils.tool_call import *
from vllm.third_party.flash_linear_attention.ops.l2norm import *
from vllm.third_party.flash_linear_attention.ops.layernorm_guard import *
from vllm.third_party.flash_linear_attention.ops.utils import *
from vllm.tokenizers.registry import *
from vllm.tool_parsers.glm4_moe_tool_parser import *
from vllm.transformers_utils.config import *
from vllm.transformers_utils.repo_utils import *
from vllm.transformers_utils.tokenizer import *
from vllm.utils import *
from vllm.utils.argparse_utils import *
from vllm.utils.collection_utils import *
from vllm.utils.func_utils import *
from vllm.utils.hashing import *
from vllm.utils.import_utils import *
from vllm.utils.math_utils import *
from vllm.utils.mem_constants import *
from vllm.utils.mem_utils import *
from vllm.utils.network_utils import *
from vllm.utils.platform_utils import *
from vllm.utils.system_utils import *
from vllm.utils.torch_utils import *
from vllm.v1.attention.backend import *
from vllm.v1.attention.backends.mla.common import *
from vllm.v1.attention.backends.registry import *
from vllm.v1.attention.backends.utils import *
from vllm.v1.attention.selector import *
from vllm.v1.core.kv_cache_planning import *
from vllm.v1.core.kv_cache_utils import *
from vllm.v1.core.sched.output import *
from vllm.v1.engine import *
from vllm.v1.executor.ray_distributed_executor import *
from vllm.v1.executor.ray_executor import *
from vllm.v1.executor.ray_utils import *
from vllm.v1.kv_offload.abstract import *
from vllm.v1.kv_offload.base import *
from vllm.v1.kv_offload.cpu.common import *
from vllm.v1.kv_offload.mediums import *
from vllm.v1.kv_offload.spec import *
from vllm.v1.kv_offload.worker.worker import *
from vllm.v1.outputs import *
from vllm.v1.sample.logits_processor import *
from vllm.v1.serial_utils import *
from vllm.v1.spec_decode.draft_model import *
from vllm.v1.spec_decode.eagle import *
from vllm.v1.spec_decode.llm_base_proposer import *
from vllm.v1.spec_decode.utils import *
from vllm.v1.worker.gpu.block_table import *
from vllm.v1.worker.gpu.buffer_utils import *
from vllm.v1.worker.gpu.sample.logits_processor.loader import *
from vllm.v1.worker.worker_base import *
from vllm.worker.worker_base import *

def __getattr__(name: str) -> Any: ...
