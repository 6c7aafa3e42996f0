# check: >=0.11
# breaks: >=0.12
from vllm.sampling_params import GuidedDecodingParams

assert GuidedDecodingParams(regex="a").regex == "a"
