"""`TorchSampler` beside vLLM's V1 sampler, on one core. It needs a vLLM before 0.34."""

import argparse
import logging
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import torch
from vllm import SamplingParams
from vllm.config import VllmConfig

from v1_sampler import V1Sampler, tracked
from vllm_compat import TorchSampler, has_module, vllm_version

REQUESTS, VOCABULARY, PROMPT_TOKENS, OUTPUT_TOKENS = 64, 150_000, 1024, 256
GREEDY = {"temperature": 0}
NUCLEUS = {"temperature": 0.7, "top_p": 0.9}
PENALTIES = {"repetition_penalty": 1.1, "frequency_penalty": 0.5, "presence_penalty": 0.5}
BIASES = {"logit_bias": dict.fromkeys(range(100), 1.0), "min_tokens": 999, "stop_token_ids": [2]}


@dataclass
class Mix:
    name: str
    options: list[dict[str, Any]] = field(default_factory=lambda: [{}])
    """The requests take these in turn."""
    is_masked: bool = False
    spread: float = 3.0
    dtype: torch.dtype = torch.float32


MIXES = [
    Mix("greedy", [GREEDY]),
    Mix("greedy, bfloat16", [GREEDY], dtype=torch.bfloat16),
    Mix("greedy, 5 logprobs", [{**GREEDY, "logprobs": 5}]),
    Mix("greedy, penalties", [{**GREEDY, **PENALTIES}]),
    Mix("greedy, bias and min_tokens", [{**GREEDY, **BIASES}]),
    Mix("greedy, structured output", [GREEDY], is_masked=True),
    Mix("temperature 1"),
    Mix("top-k", [{"top_k": 50}]),
    Mix("top-p", [NUCLEUS]),
    Mix("top-p, nearly flat logits", [NUCLEUS], spread=0.1),
    Mix("min-p", [{"min_p": 0.05}]),
    Mix("seeded", [{"seed": 1}]),
    Mix("seeded, top-k and top-p", [{**NUCLEUS, "top_k": 50, "seed": 1}]),
    Mix("mixed", [GREEDY, {}, NUCLEUS, {"seed": 1}, {"top_k": 20, **PENALTIES}, {"logprobs": 5}]),
]


def cpu_seconds(function: Callable[..., object], **arguments: Any) -> float:
    started = time.process_time()
    function(**arguments)
    return time.process_time() - started


def half_of_all_tokens(req_ids: list[str]) -> Any:
    words = torch.randint(-(2**31), 2**31, (len(req_ids), -(-VOCABULARY // 32)), dtype=torch.int32)
    return SimpleNamespace(structured_output_request_ids=req_ids, grammar_bitmask=words.numpy())


def best_times(mix: Mix, config: Any, *, rounds: int, as_cpu_platform: bool) -> tuple[float, float]:
    pick, requests = random.Random(0).choices, []
    for row in range(REQUESTS):
        params = SamplingParams(max_tokens=1000, **mix.options[row % len(mix.options)])
        prompt, outputs = (pick(range(VOCABULARY), k=k) for k in (PROMPT_TOKENS, OUTPUT_TOKENS))
        requests.append(tracked(str(row), params, prompt, outputs))
    logits = (torch.randn(REQUESTS, VOCABULARY) * mix.spread).to(mix.dtype)
    mask = half_of_all_tokens([each.req_id for each in requests]) if mix.is_masked else None
    ours, theirs = TorchSampler(vllm_config=config), V1Sampler(config, requests, VOCABULARY)
    if as_cpu_platform:
        drawing = theirs.sampler.topk_topp_sampler
        drawing.forward = drawing.forward_cpu

    our_times, their_times = [], []
    for _ in range(rounds):
        our_times.append(
            cpu_seconds(ours.sample, requests=requests, logits=logits.clone(), grammar_output=mask)
        )
        with torch.inference_mode():
            their_times.append(
                cpu_seconds(theirs.sample, logits=logits.clone(), grammar_output=mask)
            )
        for request in requests:
            request.num_computed_tokens += 1
    return min(our_times), min(their_times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", default="", help="run the mixes whose names hold this text")
    parser.add_argument(
        "--as-cpu-platform",
        action="store_true",
        help="let vLLM draw with the kernel that its CPU platform compiles; needs a C++ compiler",
    )
    options = parser.parse_args()
    if not has_module("vllm.v1.sample.sampler"):
        parser.error(f"vLLM {vllm_version()} has no V1 sampler to compare with.")
    logging.getLogger("vllm").setLevel(logging.ERROR)
    torch.set_num_threads(1)
    torch.manual_seed(0)
    # A sampler reads only these of a model's settings, so no model is needed.
    config = VllmConfig()
    config.model_config = SimpleNamespace(
        logprobs_mode="raw_logprobs", logits_processors=None, seed=0
    )
    config.scheduler_config.max_num_seqs = REQUESTS

    print(f"vLLM {vllm_version()}, {REQUESTS} requests, a vocabulary of {VOCABULARY:,}")
    print(f"The least CPU time of {options.rounds} interleaved steps, in ms")
    print(f"{'':<32}{'ours':>9}{'vLLM':>9}{'ratio':>8}")
    for mix in MIXES:
        if options.only in mix.name:
            ours, theirs = best_times(
                mix, config, rounds=options.rounds, as_cpu_platform=options.as_cpu_platform
            )
            print(f"{mix.name:<32}{ours * 1e3:>9.1f}{theirs * 1e3:>9.1f}{ours / theirs:>8.2f}")


if __name__ == "__main__":
    main()
