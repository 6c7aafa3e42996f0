# check: >=0.11 --unsafe-fixes
# breaks: <0.11.1 or >=0.34
from vllm.v1.outputs import ModelRunnerOutput

ModelRunnerOutput(["a"], {"a": 0}, [[7]], None, {}, [], ec_connector_output="loaded")
