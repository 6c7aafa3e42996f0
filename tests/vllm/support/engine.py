"""Start a real engine, in its own process, and hear from the processes that it runs."""

import json
import os
from pathlib import Path

from vllm import LLM, EngineArgs, SamplingParams
from vllm.model_executor.models import registry

from .models import NEW_TOKENS, prompts


def greedy(length):
    return SamplingParams(temperature=0, max_tokens=length, ignore_eos=True, detokenize=False)


GREEDY = greedy(NEW_TOKENS)
# The cache holds the three prompts, but not with their outputs, so the scheduler must preempt.
SETTINGS = {
    "dtype": "float32",
    "skip_tokenizer_init": True,
    "max_model_len": 96,
    "max_num_seqs": 4,
    "max_num_batched_tokens": 32,
    "block_size": 16,
    "num_gpu_blocks_override": 9,
    "enable_chunked_prefill": True,
    "enable_prefix_caching": True,
}

# vLLM would start a new interpreter, of 15 seconds, just to read each model class's traits.
registry._run_in_subprocess = lambda fn: fn()


def start(model, **settings):
    return LLM(model, **{**SETTINGS, **settings})


def make_config(model, **settings):
    return EngineArgs(model=model, **{**SETTINGS, **settings}).create_engine_config()


def generate(llm):
    requests = [{"prompt_token_ids": prompt} for prompt in prompts()]
    return llm.generate(requests, GREEDY, use_tqdm=False)


def tokens(outputs):
    return [list(output.outputs[0].token_ids) for output in outputs]


class Events:
    """A file that any process of the engine can append to with `record`."""

    def __init__(self, folder):
        self.path = Path(folder) / "events.jsonl"
        self.path.touch()
        os.environ["TEST_EVENTS"] = str(self.path)

    def of(self, kind):
        events = map(json.loads, self.path.read_text().splitlines())
        return [event for event in events if event["kind"] == kind]


def record(kind, **facts):
    with open(os.environ["TEST_EVENTS"], "a") as events:
        events.write(json.dumps({"kind": kind, "pid": os.getpid(), **facts}) + "\n")
