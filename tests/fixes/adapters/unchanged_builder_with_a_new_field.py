# check: >=0.11
# breaks: <0.11.1
from vllm_compat import model_runner_output

model_runner_output(req_ids=[], sampled_token_ids=[], ec_connector_output="loaded")
