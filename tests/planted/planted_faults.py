"""Faults to plant in a copy of the example backend. Each is one that only its scenario needs."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from running import rewrite, verify

EXAMPLE = Path(__file__).parents[2] / "examples/torch_backend/torch_backend"


@dataclass(frozen=True)
class Fault:
    name: str
    scenario: str
    file: str
    right: str
    wrong: str
    told: str = "should be"
    """What the report has to say."""

    def __str__(self):
        return self.name

    def verified(self, folder):
        """The exit status, and each scenario's result by its name."""
        copy = Path(shutil.copytree(EXAMPLE, folder / EXAMPLE.name))
        rewrite(copy / self.file, self.right, self.wrong)
        done = verify(folder, "--scenario", self.scenario)
        return done.status, done.results


POSITIONS = "positions.append(context[start:])"
A_POSITION = Fault(
    "a decoded token's position is one too far",
    "basic",
    "runner.py",
    POSITIONS,
    "positions.append(context[start:] + (start > 0))",
)
A_MOVED_NAME = Fault(
    "a long context imports a name that has moved",
    "long-prompt",
    "runner.py",
    POSITIONS,
    f"{POSITIONS}\n            if start > 256:\n                from vllm.utils import cdiv",
    told="cannot import name 'cdiv'",
)


def misread(name, scenario, change, told="should be"):
    """The worker makes this change to each new request's `params`."""
    update = "        self.requests = self.tracker.update("
    wrong = (
        "        for new in scheduler_output.scheduled_new_reqs:\n"
        "            params = new.sampling_params = new.sampling_params.clone()\n"
        f"            {change}\n{update}"
    )
    return Fault(name, scenario, "worker.py", update, wrong, told)


CHECK = "        check_sampling_params(params, vllm_config=cls.served_config)\n"
FAULTS = [
    A_POSITION,
    A_MOVED_NAME,
    Fault(
        "the block table wraps after 16 blocks",
        "long-prompt",
        "runner.py",
        "[context // self.block_size]",
        "[context // self.block_size % 16]",
    ),
    Fault(
        "a later chunk can't see its own token",
        "chunked-prefill",
        "attention.py",
        "torch.arange(context - len(new), context)[:, None]",
        "torch.arange(context - len(new), context)[:, None] - int(1 < len(new) < context)",
    ),
    Fault(
        "a prefill beside a decode is sampled from the row before",
        "mixed-batch",
        "runner.py",
        "        return self.sampler.sample(",
        "        counts = torch.tensor([each.num_scheduled_tokens for each in requests])\n"
        "        last_rows -= ((counts > 1) & (counts.min() == 1)).long()\n"
        "        return self.sampler.sample(",
    ),
    Fault(
        "positions after a cache hit start a block early",
        "prefix-cache",
        "runner.py",
        POSITIONS,
        "positions.append(context[start:] - 16 * (start > 0 and request.status == 'new'))",
    ),
    Fault(
        "a resumed request keeps its old first block",
        "preemption",
        "runner.py",
        "blocks = torch.tensor(request.block_ids[0])[",
        "first = vars(self).setdefault(request.req_id, request.block_ids[0][0])\n"
        "            blocks = torch.tensor([first, *request.block_ids[0][1:]])[",
    ),
    Fault(
        "a resumed request's blocks are appended to its old ones",
        "preemption",
        "runner.py",
        "blocks = torch.tensor(request.block_ids[0])[",
        "table = vars(self).setdefault(request.req_id, [])\n"
        "            table += [each for each in request.block_ids[0] if each not in table]\n"
        "            blocks = torch.tensor(table)[",
    ),
    Fault(
        "an abort clears the block after its own",
        "abort",
        "worker.py",
        "        self.requests = self.tracker.update(",
        "        for old in getattr(self, 'requests', ()):\n"
        "            is_early = old.num_computed_tokens + 64 < old.data.sampling_params.max_tokens"
        "\n"
        "            if is_early and old.req_id in scheduler_output.finished_req_ids:\n"
        "                for layer in self.runner.layers.values():\n"
        "                    cache = layer.kv_cache\n"
        "                    cache = cache[0] if isinstance(cache, list) else cache\n"
        "                    cache[:, old.block_ids[0][1] + 1] = 0\n"
        "        self.requests = self.tracker.update(",
    ),
    Fault(
        "under asynchronous scheduling, the token before the last is fed at a block's start",
        "async-scheduling",
        "runner.py",
        "            token_ids += request.scheduled_token_ids",
        "            parallel = self.vllm_config.parallel_config\n"
        "            is_stale = parallel.distributed_executor_backend == 'mp'\n"
        "            is_stale &= bool(self.vllm_config.scheduler_config.async_scheduling)\n"
        "            is_stale &= request.num_scheduled_tokens == 1 and start % 16 == 0\n"
        "            stale = request.token_ids[start - 1 : start]\n"
        "            token_ids += stale if is_stale else request.scheduled_token_ids",
    ),
    Fault(
        "the temperature is ignored",
        "seeded-sampling",
        "runner.py",
        "logits=self.lora.compute_logits(hidden_states=hidden, rows=last_rows),",
        "logits=self.lora.compute_logits(hidden_states=hidden, rows=last_rows)\n"
        "* torch.tensor([[e.data.sampling_params.temperature or 1.0] for e in requests]),",
        told="less likely than their temperature allows",
    ),
    misread("top_p is ignored", "top-p", "params.top_p = 1.0"),
    misread("min_p is ignored", "min-p", "params.min_p = 0.0"),
    misread("the repetition penalty is ignored", "penalties", "params.repetition_penalty = 1.0"),
    misread(
        "the frequency and presence penalties are swapped",
        "penalties",
        "params.frequency_penalty, params.presence_penalty = "
        "params.presence_penalty, params.frequency_penalty",
    ),
    misread("min_tokens ends a token early", "min-tokens", "params.min_tokens -= 1"),
    Fault(
        "the scheduler keeps only the first stop token",
        "stop-tokens",
        "scheduler.py",
        "    def schedule(self)",
        "    def add_request(self, request):\n"
        "        params = request.sampling_params\n"
        "        request.sampling_params = type(params)(\n"
        "            max_tokens=params.max_tokens, temperature=0, ignore_eos=True,\n"
        "            stop_token_ids=params.stop_token_ids[:1],\n"
        "        )\n"
        "        super().add_request(request)\n\n"
        "    def schedule(self)",
        told="should have ended",
    ),
    Fault(
        "every request but the first is rejected, in the words of a refusal",
        "logprobs",
        "platform.py",
        CHECK,
        f"{CHECK}        if hasattr(cls, 'has_served'):\n"
        "            raise ValueError('This is not supported.')\n"
        "        cls.has_served = True\n",
        told="This is not supported",
    ),
    Fault(
        "the platform forces bfloat16",
        "basic",
        "platform.py",
        "            cls.served_config = vllm_config\n",
        "            cls.served_config = vllm_config\n"
        "            vllm_config.model_config.dtype = torch.bfloat16\n",
        told="pass --dtype bfloat16",
    ),
    Fault(
        "the worker hangs as it shuts down",
        "shutdown",
        "worker.py",
        "KVConnectorDriver.shutdown()",
        "time.sleep(600)",
        told="still ran",
    ),
    Fault(
        "sampling raises, and vLLM tells only of the step after it",
        "logit-bias",
        "worker.py",
        "        sampled = self.runner.sample(",
        "        if self.requests[-1].data.sampling_params.logit_bias:\n"
        "            self.runner.apply_bias()\n"
        "        sampled = self.runner.sample(",
        told="no attribute 'apply_bias'",
    ),
    Fault(
        "logits are a hundredth too large",
        "logprobs",
        "runner.py",
        "logits=self.lora.compute_logits(hidden_states=hidden, rows=last_rows),",
        "logits=self.lora.compute_logits(hidden_states=hidden, rows=last_rows) * 1.01,",
        told="the logprob of token",
    ),
    Fault(
        "a prompt is scored from the rows before",
        "prompt-logprobs",
        "runner.py",
        "hidden, rows=rows)",
        "hidden.roll(1, 0), rows=rows)",
        told="the logprob of token",
    ),
    Fault(
        "the grammar's mask is left out",
        "structured-output",
        "worker.py",
        "self.hidden, grammar_output)",
        "self.hidden, None)",
        told="",
    ),
    Fault(
        "experts' weights are always renormalised",
        "moe",
        "moe.py",
        "if settings.renormalize:",
        "if True:",
    ),
    Fault(
        "the second rank's attention is a tenth too sharp",
        "two-ranks",
        "attention.py",
        "scale=self.scale,",
        "scale=self.scale * (1 + torch.distributed.get_rank() / 10),",
    ),
    Fault(
        "one rank's share of the experts' output is lost",
        "moe-two-ranks",
        "moe.py",
        "(settings.num_ranks, -1)).sum(dim=0)",
        "(settings.num_ranks, -1))[0]",
    ),
    Fault(
        "a worker needs what only the first process has set",
        "spawn",
        "platform.py",
        """    @classmethod
    def manual_seed_all(cls, seed: int) -> None:
        torch.manual_seed(seed)
""",
        """    @classmethod
    def pre_register_and_update(cls, parser=None) -> None:
        cls.seed_offset = 0

    @classmethod
    def manual_seed_all(cls, seed: int) -> None:
        torch.manual_seed(seed + cls.seed_offset)
""",
        told="no attribute 'seed_offset'",
    ),
    Fault(
        "the worker raises as it shuts down",
        "shutdown",
        "worker.py",
        "KVConnectorDriver.shutdown()",
        "self.runner.release()",
        told="no attribute 'release'",
    ),
]
