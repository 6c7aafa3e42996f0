# check: >=0.11
# breaks: >=0.34
from vllm.v1.outputs import ModelRunnerOutput

output = ModelRunnerOutput(
    req_ids=["a", "b"],
    req_id_to_index={"a": 1, "b": 0},
    sampled_token_ids=[[7], [8]],
    logprobs=None,
    prompt_logprobs_dict={},
    pooler_output=[],
)
rows = getattr(output, "req_id_to_index", None) or {r: n for n, r in enumerate(output.req_ids)}
assert list(output.sampled_token_ids[rows["a"]]) == [8]
