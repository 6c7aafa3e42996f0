"""A sampler in plain PyTorch, for the requests of a `RequestTracker`."""

# ruff: noqa: E402

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..._core.probes import import_first

import_first("vllm")  # without it, say that vLLM is missing, and not torch

import torch

from ..._core.errors import UnsupportedError, UsageError
from ..worker.output import model_runner_output
from ..worker.tracked_request import TrackedRequest
from . import choosing, truncation
from .adjustments import adjust, needs_adjusting, soften
from .grammar import apply_mask, masks_by_request
from .last_resort import last_resort
from .nans import NanCounter
from .processing import load_processors, process
from .prompt_scores import PromptLogits, PromptScores
from .refusals import as_names, check_config, drives_processors, refusal
from .reports import Part, Report, can_report_drafts, joined, tokens_to_report, wants_logprobs
from .rounds import Plan, Round, batches, masks_at, rows_of
from .specs import SAMPLER
from .state import MAX_STEPS_IN_FLIGHT, RequestState, SeededNoise

_MODES = ("raw_logprobs", "raw_logits", "processed_logprobs", "processed_logits")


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
    """Each request's accepted drafts and its new token, or `[]` in the middle of its prefill."""
    logprobs: Any
    """vLLM's `LogprobsLists`, with a row for every request, or None if none asks for them."""
    prompt_logprobs_dict: dict[str, Any]
    """The prompt logprobs of each request that asks for them, in the step that ends its prefill."""
    num_nans_in_logits: dict[str, int] | None = None
    """Each request's count, under `VLLM_COMPUTE_NANS_IN_LOGITS`."""

    def to_output(self, **other_fields: Any) -> Any:
        """vLLM's `ModelRunnerOutput`."""
        return model_runner_output(**vars(self) | other_fields)


class TorchSampler:
    """Samples as vLLM does, in plain PyTorch, for the requests of a `RequestTracker`.

    Use it in a runner of your own, in place of vLLM's V1 `Sampler` and its `SamplingMetadata`. 0.34
    removed those, and the sampler that remains needs Triton. Ranks that are given the same logits
    pick the same tokens. It loads the engine's custom logits processors, and calls them as that
    release's own runner does. Call `check_sampling_params` in your platform, or a request that it
    can't honour stops the engine.

        sampler = TorchSampler(vllm_config=vllm_config)

        # In each step:
        sampler.forget(req_ids=scheduler_output.finished_req_ids)
        if requests:
            sampled = sampler.sample(requests=requests, logits=logits, grammar_output=grammar)
    """

    def __init__(
        self, *, vllm_config: Any, handled: Collection[str] = (), verifies_drafts: bool = False
    ) -> None:
        """`handled` is as for `check_sampling_params`.

        Speculative decoding raises `UnsupportedError`, unless `verifies_drafts` says that your
        runner gives `sample` the drafts' logits too.
        """
        self._config, self._handled = vllm_config, as_names(handled)
        check_config(vllm_config, self._handled, verifies_drafts=verifies_drafts)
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
        speculation = vllm_config.speculative_config
        self._most_drafts = speculation.num_speculative_tokens if speculation else 0
        self._num_in_flight = MAX_STEPS_IN_FLIGHT * (1 + self._most_drafts)
        self._can_report_drafts = can_report_drafts()
        self._processors = None
        if drives_processors(vllm_config, self._handled):
            self._processors = load_processors(vllm_config)

    def forget(self, *, req_ids: Iterable[str]) -> None:
        """Call it with each step's `finished_req_ids`, before `sample`, and for empty steps too."""
        if isinstance(req_ids, str):
            raise UsageError(f"req_ids takes a collection of IDs, such as [{req_ids!r}].")
        finished = set(req_ids)
        for req_id in finished:
            self._states.pop(req_id, None)
        if self._processors is not None:
            with torch.inference_mode():
                self._processors.forget(finished)

    def sample(
        self,
        *,
        requests: Sequence[TrackedRequest],
        logits: torch.Tensor,
        grammar_output: Any,
        prompt_logits: PromptLogits | None = None,
    ) -> SampledStep:
        """Pick the next token of each request that needs one, and append it to `token_ids`.

        `logits` has a row for each request's last scheduled token, and is left as it is. A request
        with drafts has a row for the token before them and one for each draft, and also gets the
        drafts that it would have sampled.

        `grammar_output` is the argument of the worker's `sample_tokens`. `prompt_logits` gives the
        logits for a slice of the step's tokens, which lie end to end in the order of `requests`.
        """
        num_drafts = sum(len(request.draft_token_ids) for request in requests)
        if num_drafts and not self._most_drafts:
            raise UnsupportedError("This TorchSampler wasn't built for speculative decoding.")
        if logits.ndim != 2 or len(logits) != len(requests) + num_drafts:
            drafts = f" and their {num_drafts} drafts" if num_drafts else ""
            raise UsageError(
                f"logits must have one row for each of the {len(requests)} requests{drafts}, "
                f"but its shape is {tuple(logits.shape)}."
            )
        with torch.inference_mode():
            masks = masks_by_request(grammar_output, requests)
            return self._sample(requests, logits, masks, prompt_logits)

    def _sample(
        self,
        requests: Sequence[TrackedRequest],
        logits: torch.Tensor,
        masks: dict[str, Any],
        prompt_logits: PromptLogits | None,
    ) -> SampledStep:
        """A draft stands if it is the token that is sampled, so drafts change no request's odds."""
        states = [self._state_of(request) for request in requests]
        widths = (1 + len(request.draft_token_ids) for request in requests)
        *first_rows, _ = itertools.accumulate(widths, initial=0)
        first_logits = logits if len(logits) == len(requests) else logits[first_rows]
        current = Round(states, first_logits, masks_at(masks, 0))
        num_nans = self._nans.count(requests, current.logits, current.masks)
        prompt_logprobs = _score_prompts(states, prompt_logits, self._num_in_flight)
        if self._processors is not None:
            processed = process(self._processors, states, current.logits, current.masks)
            current = replace(current, processed=processed)

        sampled: list[list[int]] = [[] for _ in requests]
        parts: list[Part] = []
        active = [place for place, request in enumerate(requests) if request.needs_sample]
        offset = 0
        while active:
            for plan, places in batches(current, active, is_alone=self._samples_alone):
                tokens, report = self._sample_batch(plan, current, places)
                for place, token in zip(places, tokens, strict=True):
                    sampled[place].append(token)
                    requests[place].token_ids.append(token)
                if report is not None:
                    parts.append(Part(report, places, offset))
            active = [at for at in active if self._goes_on(states[at], sampled[at], masks)]
            offset += 1
            if active:
                rows = [min(row + offset, len(logits) - 1) for row in first_rows]
                current = Round(states, logits[rows], masks_at(masks, offset))
        return SampledStep(
            req_ids=[request.req_id for request in requests],
            sampled_token_ids=sampled,
            logprobs=joined(parts, len(requests)),
            prompt_logprobs_dict=prompt_logprobs,
            num_nans_in_logits=num_nans,
        )

    def _goes_on(self, state: RequestState, sampled: list[int], masks: dict[str, Any]) -> bool:
        """Whether the step's tokens are all drafts, so that the next row of logits follows them."""
        request = state.request
        if sampled != request.draft_token_ids[: len(sampled)]:
            return False
        if request.req_id in masks and len(masks[request.req_id]) == len(sampled):
            return False
        return self._can_report_drafts or not wants_logprobs(state.params)

    def _state_of(self, request: TrackedRequest) -> RequestState:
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
        self, plan: Plan, current: Round, rows: list[int]
    ) -> tuple[list[int], Report | None]:
        states, logits, masks = [current.states[row] for row in rows], current.logits, current.masks
        is_only_read = plan.is_greedy and not masks and not any(map(needs_adjusting, states))
        scores = rows_of(logits, rows, may_share=is_only_read)
        params = [state.params for state in states]
        for row, state in enumerate(states):
            if state.request.req_id in masks:
                apply_mask(scores[row], masks[state.request.req_id])
        reported = None
        if plan.has_logprobs and self._reports_raw:
            reported = scores.clone() if self._reports_logits else scores.log_softmax(dim=1)

        if current.processed is None:
            adjust(scores, states)
            if not plan.is_greedy:
                soften(scores, states)
        else:
            scores = current.processed[rows]
        _truncate(plan, scores, params)
        tokens = self._choose(plan, states, scores)
        is_possible = (scores.gather(1, tokens[:, None]) > -torch.inf).flatten().tolist()
        for at, state in enumerate(states):
            if not is_possible[at]:
                own = logits[rows[at]]
                if current.processed is not None:  # the model's choice would hide their fault
                    own = torch.full_like(own, torch.nan)
                tokens[at] = last_resort(state, own, masks.get(state.request.req_id))

        if not plan.has_logprobs:
            return tokens.tolist(), None
        if reported is None:
            reported = scores if self._reports_logits else scores.log_softmax(dim=1)
        return tokens.tolist(), Report.of(reported, tokens, tokens_to_report(reported, params))

    def _choose(self, plan: Plan, states: list[RequestState], scores: torch.Tensor) -> torch.Tensor:
        if plan.is_greedy:
            return choosing.best(scores)
        if not plan.is_seeded:
            return choosing.draw(scores, self._generator)
        noise = torch.empty_like(scores, dtype=self._noise_dtype)
        for row, state in enumerate(states):
            if state.noise is None:
                state.noise = SeededNoise(state.params.seed, scores.device, self._num_in_flight)
            state.noise.fill(noise[row], state.num_outputs)
        return choosing.race(scores, noise)


def _score_prompts(
    states: list[RequestState], prompt_logits: PromptLogits | None, num_in_flight: int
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
        elif state.num_outputs > num_in_flight:  # else they may have to be sent again
            state.prompt_scores = None
        first_row += request.num_scheduled_tokens
    return finished


def _truncate(plan: Plan, scores: torch.Tensor, params: list[Any]) -> None:
    if plan.has_top_k:
        truncation.keep_top_k(scores, [each.top_k for each in params])
    if plan.has_top_p:
        truncation.keep_top_p(scores, [each.top_p for each in params])
