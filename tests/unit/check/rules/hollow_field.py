from vllm.passes import PassConfig

def read(config: PassConfig):
    config.level
    config.sequence_parallel
    config.max_length
    # No finding:
    config.mode
    config.still_filled

# file: vllm/passes.py
from dataclasses import InitVar, dataclass
@dataclass
class PassConfig:
    mode: int = 0
    level: int = 0  # vLLM <2
    level: int | None = None  # vLLM >=2
    """Deprecated: use mode."""  # vLLM >=2
    still_filled: int = 1
    """This field is deprecated."""  # vLLM >=2
    sequence_parallel: bool = False
    max_length: int = 8  # vLLM <3
    max_length: InitVar[int] = 8  # vLLM >=3
    def __post_init__(self):
        print(self.mode)
        self.sequence_parallel = None  # vLLM >=2
