# check: >=0.11
# breaks: >=0.11.1
from vllm.config import VllmConfig

from support.engine import make_config
from support.kinds import model_folder

vllm_config: VllmConfig = make_config(model_folder())
assert vllm_config.scheduler_config.max_model_len == 96
