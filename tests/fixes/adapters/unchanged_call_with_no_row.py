# check: >=0.11
# breaks: >=0.13
from vllm.engine.arg_utils import EngineArgs

from vllm_compat import adapt_call

make = adapt_call(EngineArgs)
make(task="embed")
