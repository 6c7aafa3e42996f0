"""A worker without a model, for driving vLLM's real engine through any kind of schedule.

Its KV cache holds the tokens themselves, and its next token is a checksum of the context that it
reads back through the block tables. So a wrong token, position, block or row changes the output.
"""

import contextlib
import os
import zlib

import torch
from vllm.config import set_current_vllm_config
from vllm.distributed import ensure_model_parallel_initialized, init_distributed_environment

from vllm_compat import (
    RequestTracker,
    UnsupportedError,
    WorkerBase,
    compilation_result,
    model_runner_output,
)

from .engine import Events, record, start
from .kinds import WINDOW, build_layers, model_folder, refuse_nothing
from .models import NEW_TOKENS, VOCABULARY, prompts
from .plugins import pretend_triton
from .releases import release_in


def next_token(context):
    return zlib.crc32(bytes(context)) % VOCABULARY


def continuation(prompt, length=NEW_TOKENS):
    context = list(prompt)
    for _ in range(length):
        context.append(next_token(context))
    return context[len(prompt) :]


def expected():
    return [continuation(prompt) for prompt in prompts()]


def simulate(
    folder, worker="SimulatedWorker", layers=("full",), model="dense", is_here=True, **settings
):
    """An engine with this worker, and its events. `is_here` runs it in this process."""
    from torch_backend import scheduler

    refuse_nothing()
    scheduler.refuse = lambda features: None
    os.environ["TEST_LAYERS"] = ",".join(layers)
    if is_here:
        os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
    events = Events(folder)
    path = model if os.path.isdir(model) else model_folder(model)
    worker_cls = worker if "." in worker else f"{__name__}.{worker}"
    return start(path, worker_cls=worker_cls, **{"async_scheduling": False, **settings}), events


def use_runner(*, is_v2):
    if release_in(">=0.12,<0.34"):
        os.environ["VLLM_USE_V2_MODEL_RUNNER"] = str(int(is_v2))
        pretend_triton(is_v2)


def engine_core(llm):
    """Of an engine that runs in this process."""
    return llm.llm_engine.engine_core.engine_core


@contextlib.contextmanager
def raising_refusals(events):
    """Under asynchronous scheduling, vLLM may only log the error of a worker."""
    try:
        yield
    finally:
        for refusal in events.of("refused"):
            raise UnsupportedError(refusal["message"])


class SimulatedWorker(WorkerBase):
    def init_device(self):
        parallel = self.parallel_config
        self.is_last_stage = self.rank >= parallel.world_size - parallel.tensor_parallel_size
        self.tracker = RequestTracker(prompt_embeds=True)
        self.memory = {}
        init_distributed_environment(
            parallel.world_size, self.rank, self.distributed_init_method, self.local_rank, "gloo"
        )
        ensure_model_parallel_initialized(
            parallel.tensor_parallel_size, parallel.pipeline_parallel_size
        )
        self.tracker.connect_stages(vllm_config=self.vllm_config)

    def load_model(self, **options):
        kinds = os.environ["TEST_LAYERS"].split(",")
        stage = self.rank // self.parallel_config.tensor_parallel_size
        with set_current_vllm_config(self.vllm_config):
            build_layers(self.vllm_config, *kinds, first=stage * len(kinds))

    def determine_available_memory(self):
        return 1 << 20

    def initialize_from_config(self, kv_cache_config):
        self.kv_cache_config = kv_cache_config

    def compile_or_warm_up_model(self):
        return compilation_result(0.0)

    def get_supported_tasks(self):
        return ("embed",) if self.model_config.runner_type == "pooling" else ("generate",)

    def execute_model(self, scheduler_output):
        try:
            requests = self.tracker.update(scheduler_output=scheduler_output)
            contexts = [self.run(request) for request in requests]
            self.note_corrections(scheduler_output.scheduled_cached_reqs, requests)
        except UnsupportedError as error:
            record("refused", message=str(error))
            if self.is_last_stage:
                raise
        if not self.is_last_stage:
            return self.finish_step(output=None)
        output = self.output(requests, contexts)
        self.tracker.share_samples()
        return self.finish_step(output=output)

    def note_corrections(self, cached, requests):
        sent = dict(zip(cached.req_ids, cached.num_computed_tokens, strict=True))
        if any(sent.get(each.req_id, 0) > each.num_computed_tokens for each in requests):
            record("correction")

    def run(self, request):
        """Store the step's tokens, and return the whole context as the cache has it."""
        start, new = request.num_computed_tokens, request.scheduled_token_ids
        assert len(new) == request.num_scheduled_tokens
        for offset, is_token in enumerate((request.prompt_is_token_ids or [])[start:][: len(new)]):
            if not is_token:
                new[offset] = int(request.prompt_embeds[start + offset, 0])
        record(
            "request",
            status=request.status,
            start=start,
            drafts=len(request.draft_token_ids),
            rejected=request.num_rejected_drafts,
            is_padded=-1 in request.draft_token_ids,
            groups=len(request.block_ids),
            is_resent=bool(getattr(request.data, "prefill_token_ids", None)),
        )
        groups = zip(self.kv_cache_config.kv_cache_groups, request.block_ids, strict=True)
        seen = {}
        for group, blocks in groups:
            size = getattr(group, "block_size", None) or group.kv_cache_spec.block_size
            for name in group.layer_names:
                kind = name.rpartition(".")[2]
                seen[kind] = self.through_cache(kind, blocks, size, start, new)
        context = seen["full"]
        assert all(part == context[-len(part) :] for part in seen.values()), seen
        if self.model_config.runner_type == "pooling":  # nothing is sampled
            return context
        for end in range(request.num_prompt_tokens, len(context) - len(request.draft_token_ids)):
            assert context[end] == next_token(context[:end])
        return context

    def through_cache(self, kind, blocks, size, start, new):
        if kind == "states":
            before = self.memory[kind, blocks[0]] if start else []
            self.memory[kind, blocks[0]] = before + new
            return before + new
        slots = [(kind, blocks[at // size], at % size) for at in range(start + len(new))]
        self.memory.update(zip(slots[start:], new, strict=True))
        first = max(start - WINDOW + 1, 0) if kind == "window" else 0
        return [self.memory[slot] for slot in slots[first:]]

    def output(self, requests, contexts):
        """The rows are in reverse, so that only the index says whose each is."""
        rows = list(zip(requests, contexts, strict=True))[::-1]
        ids = {
            "req_ids": [request.req_id for request in requests],
            "req_id_to_index": {request.req_id: row for row, (request, _) in enumerate(rows)},
        }
        if self.model_config.runner_type == "pooling":
            pooled = [
                torch.tensor([float(next_token(context))]) if request.needs_sample else None
                for request, context in rows
            ]
            return model_runner_output(**ids, sampled_token_ids=[], pooler_output=pooled)
        return model_runner_output(**ids, sampled_token_ids=[self.sample(*row) for row in rows])

    def sample(self, request, context):
        if not request.needs_sample:
            return []
        drafts = request.draft_token_ids
        context = context[: len(context) - len(drafts)]
        accepted = [next_token(context)]
        for draft in drafts:
            if draft != accepted[-1]:
                break
            accepted.append(next_token(context + accepted))
        request.token_ids += accepted
        guesses = continuation(context + accepted, 3)
        if len(context) % 3:
            guesses[len(context) % 3] ^= 1
        request.next_draft_token_ids = guesses
        record("verdict", rejected=len(drafts) + 1 - len(accepted))
        return accepted

    def take_draft_token_ids(self):
        return self.tracker.take_draft_token_ids()
