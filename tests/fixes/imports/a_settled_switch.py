# check: >=0.11
# breaks: >=0.11.1
import vllm.envs as envs

assert envs.VLLM_USE_V1
