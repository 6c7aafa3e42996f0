"""A made-up vLLM and reference, to test how `verify` runs engines. In both, n + 1 follows n."""

VLLM = """
import os, signal, subprocess, sys, time, types
from types import SimpleNamespace as Record

WAY = os.environ.get("FAKE_WAY", "")
if WAY == "no import":
    import no_such_driver

def SamplingParams(**options):
    return Record(**options)

class LLM:
    def __init__(self, model, **arguments):
        import mine
        # A process that leaves its parent and its session, as a daemon does.
        sleeper = "import os, time\\nif not os.fork(): "
        sleeper += "print(os.getpid(), flush=True); time.sleep(600)"
        with open(os.environ["FAKE_PIDS"], "a") as pids:
            print(os.getpid(), os.getppid(), file=pids, flush=True)
            subprocess.run([sys.executable, "-c", sleeper], stdout=pids, start_new_session=True)
        mine.start(arguments)
        self.llm_engine = Record(add_request=lambda _, p, o: mine.validate_request(p, o))
        from vllm.v1.worker.worker_base import WorkerWrapperBase
        self.wrapper = WorkerWrapperBase()
        self.worker = self.wrapper.worker = Record()
        self.worker.execute_model = lambda step: None
        self.worker.vllm_config = Record(
            model_config=Record(hf_config=None, **arguments),
            cache_config=Record(block_size=16, enable_prefix_caching=False),
            scheduler_config=Record(
                scheduler_cls=None, max_num_seqs=4,
                enable_chunked_prefill=True, async_scheduling=False,
            ),
        )

    def collective_rpc(self, name):
        return [getattr(self.wrapper, name)()]

    def generate(self, prompts, parameters, lora_request, use_tqdm):
        pairs = list(zip(prompts, parameters))
        for pair in pairs:
            self.llm_engine.add_request("a", *pair)
        return [self.answer(p["prompt_token_ids"], o.max_tokens) for p, o in pairs]

    def answer(self, prompt, count):
        if WAY == "hang" and len(prompt) > 300:
            time.sleep(600)
        if WAY == "abort" and len(prompt) > 300:
            os.kill(os.getpid(), signal.SIGKILL)
        if WAY == "no starter" and len(prompt) > 300:
            os.kill(os.getppid(), signal.SIGTERM)
            time.sleep(600)
        self.worker.execute_model(Record(
            scheduled_new_reqs=[Record(req_id="a", num_computed_tokens=0, prompt_token_ids=prompt)],
            scheduled_cached_reqs=Record(req_ids=[], num_computed_tokens=[]),
            num_scheduled_tokens={"a": len(prompt) + count},
            finished_req_ids=set(),
        ))
        tokens = [(prompt[-1] + n + 1 + (WAY == "wrong" and n > 3)) % 16 for n in range(count)]
        answer = Record(token_ids=tokens, logprobs=None)
        return Record(outputs=[answer], prompt_logprobs=None, num_cached_tokens=0)
"""
PLATFORMS = """
import os, mine
class CpuPlatform: ...
current_platform = CpuPlatform() if os.environ.get("FAKE_WAY") == "fallback" else mine.Platform()
"""
BACKEND = """
import os
WAY, seen = os.environ.get("FAKE_WAY"), []
class Platform: ...
def start(arguments):
    if arguments.get("tensor_parallel_size") or WAY == "refuse":
        raise NotImplementedError("One device \\x1b[31monly.")
    if WAY == "bfloat16" or (WAY == "bfloat16 later" and "async_scheduling" in arguments):
        arguments["dtype"] = "torch.bfloat16"
def validate_request(prompt, params):
    seen.append(prompt)
    if WAY == "stray assert":
        assert len(seen) == 1
    if WAY == "only the first" and len(seen) > 1:
        raise ValueError("That is not supported.")
    if WAY == "only short" and len(prompt["prompt_token_ids"]) > 20:
        raise ValueError("That is not supported.")
    if WAY == "no reason" and hasattr(params, "prompt_logprobs"):
        raise NotImplementedError
    if hasattr(params, "extra_args"):
        raise ValueError("No processor takes those.")
    if hasattr(params, "prompt_logprobs"):
        raise ValueError("Ask for no prompt logprobs.")
"""
COMMAND = """
import os, signal

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it

from vllm_compat._tools.verify.shelf import Model, Shelf

class Reference:
    def logits(self, tokens, first):
        height = 1.5 if os.environ.get("FAKE_WAY") == "other logits" else 1
        height = float(os.environ.get("FAKE_HEIGHT", height))
        return [[height * (n == (t + 1) % 16) for n in range(16)] for t in tokens[first - 1 : -1]]

Shelf.__getitem__ = lambda *_: Model(path="made-up", vocabulary_size=16, reference=Reference())
from vllm_compat._tools.cli.main import run
run()
"""
FILES = {
    "vllm/__init__.py": VLLM,
    "vllm/_version.py": "__version__ = '0.27.1'",
    "vllm/platforms.py": PLATFORMS,
    "vllm/sampling_params.py": "StructuredOutputsParams = None",
    "vllm/v1/worker/worker_base.py": "class WorkerWrapperBase: ...",
    "torch.py": "",
    "transformers.py": "",
    "mine.py": BACKEND,
    "mine-1.dist-info/METADATA": "Name: mine\nVersion: 1",
    "mine-1.dist-info/entry_points.txt": "[vllm.platform_plugins]\nmine = mine:name",
    "command.py": COMMAND,
}
