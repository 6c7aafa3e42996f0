# run: check . --vllm >=0.11
from vllm_compat import register_ops

def old():
    from vllm.model_executor.layers.fused_moe import SharedFusedMoE

def new():
    from vllm.v1.worker.worker_base import CompilationTimes

def too_early():
    from vllm.v1.worker.worker_base import CompilationTimes  # missing-name >=0.19,<0.20

register_ops({}, overlays={">=0.19,<0.20": {"A": old(), "B": too_early()}})
register_ops({"A": new()}, when=">=0.20")
