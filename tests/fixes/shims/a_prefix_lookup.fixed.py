# check: >=0.11 --unsafe-fixes
# breaks: >=0.26
from vllm.v1.core.kv_cache_manager import KVCacheManager
from vllm_compat import get_computed_blocks

from support.engine import greedy, start
from support.models import prompts
from support.simulation import engine_core


def num_hits(manager: KVCacheManager, request):
    _, count = get_computed_blocks(manager, request)[:2]
    return count


llm, prompt = start(models.path("qwen3")), {"prompt_token_ids": prompts()[0]}
scheduler, waiting = engine_core(llm).scheduler, []
llm.generate(prompt)
scheduler.add_request = waiting.append
llm.llm_engine.add_request("again", prompt, greedy(1))
assert num_hits(scheduler.kv_cache_manager, waiting[0]) == 32
