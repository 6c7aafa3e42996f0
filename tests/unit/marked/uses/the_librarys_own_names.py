# run: check . --vllm >=0.11
from vllm.config import SchedulerConfig
from vllm.model_executor.layers.layernorm import RMSNorm
from vllm_compat import Scheduler, getattr_first, moves, register_ops
from vllm_compat import Schedular  # missing-name >=0
from vllm_compat.moves import no_such_move  # missing-name >=0

class Mine(Scheduler):
    def resumed(self):
        cached = super().schedule().scheduled_cached_reqs
        return cached.resumed_from_preemption  # missing-attribute >=0.14

def read(config: SchedulerConfig):
    getattr_first(config, "max_num_partial_prefills")  # missing-attribute >=0.27
    getattr_first(config, "max_num_partial_prefills", "max_num_seqs")
    getattr_first(config, "max_num_partial_prefills", default=1)

class Norm(RMSNorm): ...

register_ops({"SiluAndMul": Norm})  # dead-registration >=0
