"""A sampler in plain PyTorch, for the requests of a `RequestTracker`."""

# ruff: noqa: E402

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ..._core.probes import import_first

import_first("vllm")  # without it, say that vLLM is missing, and not torch

import torch

from ..._core.errors import UnsupportedError, UsageError
from ..worker.output import model_runner_output
from ..worker.tracked_request import TrackedRequest
from . import choosing, truncation
from .adjustments import adjust, needs_adjusting
from .grammar import apply_mask, masks_by_request
from .last_resort import last_resort
from .nans import NanCounter
from .prompt_scores import PromptLogits, PromptScores
from .refusals import as_names, check_config, refusal
from .reports import Report, tokens_to_report, wants_logprobs
from .specs import SAMPLER
from .state import MAX_TOKENS_IN_FLIGHT, RequestState, SeededNoise

_MODES = ("raw_logprobs", "raw_logits", "processed_logprobs", "processed_logits")
_GREEDY_BELOW = 1e-5
# A batch this small stays in a CPU's cache, and its memory is used again without page faults.
_SCORES_IN_A_CPU_BATCH = 1 << 20


@dataclass(frozen=True, kw_only=True)
class SampledStep:
    """The arguments of `model_runner_output` that sampling decides.

    `TorchSampler.sample` gives one. Use `to_output` for the result of the worker's `sample_tokens`,
    and give it the fields that sampling doesn't decide.

        output = sampled.to_output(kv_connector_output=connector_output)
    """

    req_ids: list[str]
    """The requests, in the order in which they were given."""
    sampled_token_ids: list[list[int]]
    """Each request's token, or `[]` in the middle of its prefill."""
    logprobs: Any
    """vLLM's `LogprobsLists`, with a row for every request, or None if none asks for them."""
    prompt_logprobs_dict: dict[str, Any]
    """The prompt logprobs of each request that asks for them, in the step that ends its prefill."""
    num_nans_in_logits: dict[str, int] | None = None
    """Each request's count, under `VLLM_COMPUTE_NANS_IN_LOGITS`."""

    def to_output(self, **other_fields: Any) -> Any:
        """vLLM's `ModelRunnerOutput`."""
        return model_runner_output(**vars(self) | other_fields)


@dataclass(frozen=True)
class _Plan:
    """The passes over the vocabulary that a request needs. Requests are batched by it."""

    is_greedy: bool
    is_seeded: bool
    has_min_p: bool
    has_top_k: bool
    has_top_p: bool
    has_logprobs: bool

    @classmethod
    def of(cls, params: Any, vocabulary: int) -> "_Plan":
        is_random = params.temperature >= _GREEDY_BELOW
        return cls(
            is_greedy=not is_random,
            is_seeded=is_random and params.seed is not None,
            has_min_p=is_random and params.min_p > 0,
            has_top_k=is_random and 0 < params.top_k < vocabulary,
            has_top_p=is_random and params.top_p < 1,
            has_logprobs=wants_logprobs(params),
        )


class TorchSampler:
    """Samples as vLLM does, in plain PyTorch, for the requests of a `RequestTracker`.

    Use it in a runner of your own, in place of vLLM's V1 `Sampler` and its `SamplingMetadata`. 0.34
    removed those, and the sampler that remains needs Triton. Ranks that are given the same logits
    pick the same tokens. Speculative decoding and custom logits processors raise
    `UnsupportedError`. Call `check_sampling_params` in your platform, or a request that it can't
    honour stops the engine.

        sampler = TorchSampler(vllm_config=vllm_config)

        # In each step:
        sampler.forget(req_ids=scheduler_output.finished_req_ids)
        if requests:
            sampled = sampler.sample(requests=requests, logits=logits, grammar_output=grammar)
    """

    def __init__(self, *, vllm_config: Any, handled: Collection[str] = ()) -> None:
        """`handled` is as for `check_sampling_params`."""
        self._config, self._handled = vllm_config, as_names(handled)
        check_config(vllm_config, self._handled)
        SAMPLER.check_switches()
        model = vllm_config.model_config
        if model.logprobs_mode not in _MODES:
            raise UnsupportedError(f"TorchSampler has no logprobs_mode {model.logprobs_mode!r}.")
        self._reports_raw = model.logprobs_mode.startswith("raw")
        self._reports_logits = model.logprobs_mode.endswith("logits")
        self._reports_prompt_logits = SAMPLER.found() == "by_mode" and self._reports_logits
        is_fp64 = getattr(model, "use_fp64_gumbel", False)
        self._noise_dtype = torch.float64 if is_fp64 else torch.float32
        self._generator = torch.Generator().manual_seed(model.seed or 0)
        self._states: dict[str, RequestState] = {}
        self._nans = NanCounter()
        self._samples_alone = getattr(import_first("vllm.envs"), "VLLM_BATCH_INVARIANT", False)

    def forget(self, *, req_ids: Iterable[str]) -> None:
        """Call it with each step's `finished_req_ids`, before `sample`, and for empty steps too."""
        if isinstance(req_ids, str):
            raise UsageError(f"req_ids takes a collection of IDs, such as [{req_ids!r}].")
        for req_id in req_ids:
            self._states.pop(req_id, None)

    def sample(
        self,
        *,
        requests: Sequence[TrackedRequest],
        logits: torch.Tensor,
        grammar_output: Any,
        prompt_logits: PromptLogits | None = None,
    ) -> SampledStep:
        """Pick the next token of each request that needs one, and append it to `token_ids`.

        `logits` has a row for each request's last scheduled token, and is left as it is.
        `grammar_output` is the argument of the worker's `sample_tokens`. `prompt_logits` gives the
        logits for a slice of the step's tokens, which lie end to end in the order of `requests`.
        """
        if logits.ndim != 2 or len(logits) != len(requests):
            raise UsageError(
                f"logits must have one row for each of the {len(requests)} requests, "
                f"but its shape is {tuple(logits.shape)}."
            )
        with torch.inference_mode():
            return self._sample(requests, logits, masks_by_request(grammar_output), prompt_logits)

    def _sample(
        self,
        requests: Sequence[TrackedRequest],
        logits: torch.Tensor,
        masks: dict[str, Any],
        prompt_logits: PromptLogits | None,
    ) -> SampledStep:
        states = [self._state_of(request) for request in requests]
        num_nans = self._nans.count(requests, logits, masks)
        prompt_logprobs = _score_prompts(states, prompt_logits)
        sampled: list[list[int]] = [[] for _ in requests]
        reports = []
        for plan, rows in _batches(states, logits, is_alone=self._samples_alone):
            batch = [states[row] for row in rows]
            tokens, report = self._sample_batch(plan, batch, logits, rows, masks)
            for row, token in zip(rows, tokens, strict=True):
                sampled[row].append(token)
            if report is not None:
                reports.append((rows, report))
        for request, tokens in zip(requests, sampled, strict=True):
            request.token_ids += tokens
        return SampledStep(
            req_ids=[request.req_id for request in requests],
            sampled_token_ids=sampled,
            logprobs=_joined(reports, len(requests)),
            prompt_logprobs_dict=prompt_logprobs,
            num_nans_in_logits=num_nans,
        )

    def _state_of(self, request: TrackedRequest) -> RequestState:
        if request.draft_token_ids:
            raise UnsupportedError("TorchSampler doesn't support speculative decoding.")
        state = self._states.get(request.req_id)
        if state is not None and state.is_for(request):
            state.request = request  # the tracker makes a new one for a request that is resent
            return state
        params = request.data.sampling_params
        if params is None:
            raise UsageError(f"Request {request.req_id} is for pooling, so nothing is sampled.")
        if (reason := refusal(params, self._config, self._handled)) is not None:
            raise UnsupportedError(f"{reason} Call check_sampling_params in validate_request.")
        scores = None
        # As in vLLM, a prompt that has no tokens gets no logprobs.
        if params.prompt_logprobs is not None and request.data.prompt_token_ids is not None:
            is_continued = state is not None and request.status != "new"
            scores = PromptScores(
                request, as_logits=self._reports_prompt_logits, is_continued=is_continued
            )
        state = self._states[request.req_id] = RequestState(request, scores)
        return state

    def _sample_batch(
        self,
        plan: _Plan,
        states: list[RequestState],
        logits: torch.Tensor,
        rows: list[int],
        masks: dict[str, Any],
    ) -> tuple[list[int], Report | None]:
        is_only_read = plan.is_greedy and not masks and not any(map(needs_adjusting, states))
        scores = _rows_of(logits, rows, may_share=is_only_read)
        params = [state.params for state in states]
        for row, state in enumerate(states):
            if state.request.req_id in masks:
                apply_mask(scores[row], masks[state.request.req_id])
        reported = None
        if plan.has_logprobs and self._reports_raw:
            reported = scores.clone() if self._reports_logits else scores.log_softmax(dim=1)

        adjust(scores, states)
        if not plan.is_greedy:
            _shape(plan, scores, params)
        tokens = self._choose(plan, states, scores)
        is_possible = (scores.gather(1, tokens[:, None]) > -torch.inf).flatten().tolist()
        for at, state in enumerate(states):
            if not is_possible[at]:
                tokens[at] = last_resort(state, logits[rows[at]], masks.get(state.request.req_id))

        if not plan.has_logprobs:
            return tokens.tolist(), None
        if reported is None:
            reported = scores if self._reports_logits else scores.log_softmax(dim=1)
        return tokens.tolist(), Report.of(reported, tokens, tokens_to_report(reported, params))

    def _choose(
        self, plan: _Plan, states: list[RequestState], scores: torch.Tensor
    ) -> torch.Tensor:
        if plan.is_greedy:
            return choosing.best(scores)
        if not plan.is_seeded:
            return choosing.draw(scores, self._generator)
        noise = torch.empty_like(scores, dtype=self._noise_dtype)
        for row, state in enumerate(states):
            if state.noise is None:
                state.noise = SeededNoise(state.params.seed, scores.device)
            state.noise.fill(noise[row], state.num_outputs)
        return choosing.race(scores, noise)


def _score_prompts(
    states: list[RequestState], prompt_logits: PromptLogits | None
) -> dict[str, Any]:
    """vLLM takes a prompt's logprobs only once, along with the first token of the output."""
    finished, first_row = {}, 0
    for state in states:
        request, scores = state.request, state.prompt_scores
        if scores is not None and state.num_outputs == 0:
            if prompt_logits is None:
                raise UnsupportedError(
                    f"Request {request.req_id} asks for prompt logprobs. Pass prompt_logits to "
                    "TorchSampler.sample, or refuse such requests in validate_request."
                )
            scores.add_step(request, first_row, prompt_logits)
            if request.needs_sample and scores.report is not None:
                finished[request.req_id] = scores.report.for_vllm()
        elif state.num_outputs > MAX_TOKENS_IN_FLIGHT:  # else they may have to be sent again
            state.prompt_scores = None
        first_row += request.num_scheduled_tokens
    return finished


def _batches(
    states: list[RequestState], logits: torch.Tensor, *, is_alone: bool
) -> Iterator[tuple[_Plan, list[int]]]:
    vocabulary = logits.shape[1]
    rows_by_plan = defaultdict(list)
    for row, state in enumerate(states):
        if state.request.needs_sample:
            rows_by_plan[_Plan.of(state.params, vocabulary)].append(row)
    size = max(_SCORES_IN_A_CPU_BATCH // vocabulary, 1) if logits.is_cpu else len(states)
    if is_alone:  # a kernel may add up a row in another order in a larger batch
        size = 1
    for plan, rows in rows_by_plan.items():
        for start in range(0, len(rows), size):
            yield plan, rows[start : start + size]


def _rows_of(logits: torch.Tensor, rows: list[int], *, may_share: bool) -> torch.Tensor:
    if may_share and rows[-1] - rows[0] + 1 == len(rows):
        return logits[rows[0] : rows[-1] + 1].float()
    return logits.index_select(0, torch.tensor(rows, device=logits.device)).float()


def _shape(plan: _Plan, scores: torch.Tensor, params: list[Any]) -> None:
    temperatures = [each.temperature for each in params]
    if any(temperature != 1 for temperature in temperatures):
        scores /= scores.new_tensor(temperatures)[:, None]
    if plan.has_min_p:
        truncation.keep_min_p(scores, [each.min_p for each in params])
    if plan.has_top_k:
        truncation.keep_top_k(scores, [each.top_k for each in params])
    if plan.has_top_p:
        truncation.keep_top_p(scores, [each.top_p for each in params])


def _joined(reports: list[tuple[list[int], Report]], num_requests: int) -> Any:
    """vLLM's `LogprobsLists`, with a row for every request."""
    if not reports:
        return None
    whole = Report.empty(num_requests, max(report.width for _, report in reports))
    for rows, report in reports:
        whole.put(rows, report)
    return whole.for_vllm().tolists()
