# check: >=0.11
# breaks: >=0.11.1
from vllm.v1.metrics.loggers import StatLoggerBase, StatLoggerManager

seen = []


class Logger(StatLoggerBase):
    def __init__(self, vllm_config, engine_index=0): ...

    def record(self,
               scheduler_stats,
               iteration_stats,
               engine_idx=0,
               *,
               mm_cache_stats=None):
        seen.append((scheduler_stats, engine_idx))

    def log_engine_initialized(self): ...


manager, logger = object.__new__(StatLoggerManager), Logger(None)
vars(manager).update(stat_loggers=[logger], per_engine_logger_dict={3: []}, prometheus_logger=logger)
manager.record("stats", None, engine_idx=3)
assert seen == [("stats", 3)]
