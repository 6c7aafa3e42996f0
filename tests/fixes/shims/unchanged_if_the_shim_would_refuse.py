# check: >=0.11 --unsafe-fixes
# breaks: <0.11.1 or >=0.34
from vllm.v1.outputs import ModelRunnerOutput

ModelRunnerOutput(
    req_ids=["a"],
    req_id_to_index={"a": 0},
    sampled_token_ids=[[7]],
    logprobs=None,
    prompt_logprobs_dict={},
    pooler_output=[],
    ec_connector_output="loaded",
)
