# check: >=0.11
# breaks: >=0.11.1
import vllm.envs as envs

assert getattr(envs, "VLLM_USE_V1", True)
