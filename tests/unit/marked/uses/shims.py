# run: check . --vllm >=0.11
from vllm_compat import PatchSet, Scheduler, resolve
from vllm_compat.moves import cdiv
from vllm_compat.moves import SharedFusedMoE  # missing-name >=0.20

cdiv(1)  # call-mismatch >=0
resolve("vllm.utils:get_ip")
patches = PatchSet("mine")

@patches.wrap("vllm.utils:cdiv", reason="")
def fits(original, a, b): ...

@patches.wrap("vllm.utils:cdiv", reason="")  # patch-mismatch >=0
def too_few(original, a): ...

@patches.wrap("vllm.envs:VLLM_USE_V1", when="<0.12", reason="")  # dead-patch >=0.11.1,<0.12
def late(original): ...

class Mine(Scheduler):
    def __init__(self, vllm_config, kv_cache_config, structured_output_manager):
        super().__init__(vllm_config, kv_cache_config, structured_output_manager)

    def schedule(self):
        return self.log_stats, self.use_eagle  # missing-attribute >=0.35
