# check: >=0.11
# breaks: >=0.34
from vllm_compat import replace_rejection_sample

replace_rejection_sample(lambda target_probs, **others: None)
