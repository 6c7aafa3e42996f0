"""The scenarios, in the order in which they run. Neighbours with one setup share an engine."""

from . import (
    answers,
    batching,
    connector,
    deployment,
    lora,
    own_requests,
    parsing,
    pooling,
    sampling,
    shaping,
    speculation,
    stopping,
    windows,
)
from .scenario import Scenario

BASIC = answers.BASIC

SCENARIOS: dict[str, Scenario] = {
    each.name: each
    for each in (
        BASIC,
        answers.LONG_PROMPT,
        batching.ABORT,
        sampling.SEEDED_SAMPLING,
        shaping.TOP_P,
        shaping.MIN_P,
        shaping.PENALTIES,
        stopping.STOP_TOKENS,
        stopping.MIN_TOKENS,
        sampling.LOGIT_BIAS,
        sampling.LOGPROBS,
        sampling.PROMPT_LOGPROBS,
        sampling.STRUCTURED_OUTPUT,
        deployment.SHUTDOWN,
        batching.CHUNKED_PREFILL,
        batching.MIXED_BATCH,
        batching.PREFIX_CACHE,
        batching.PREEMPTION,
        batching.SYNC_SCHEDULING,
        batching.ASYNC_SCHEDULING,
        speculation.NGRAM,
        own_requests.OWN_REQUESTS,
        windows.SLIDING_WINDOW,
        connector.KV_CONNECTOR,
        pooling.POOLING,
        lora.LORA,
        answers.MOE,
        deployment.TWO_RANKS,
        deployment.MOE_TWO_RANKS,
        deployment.SPAWN,
        deployment.HTTP_SERVER,
        parsing.PARSERS,
    )
}
