"""Install a backend's own rejection sampling for speculative decoding."""

from collections.abc import Callable
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError
from ..._core.gates import Gate, as_gate
from ..._core.journal import on_undo
from ..._core.signatures import Parameters
from ..._core.version import installed_label
from ..._patches.patch_set import PatchSet
from ..common.lookups import find
from ..platform.model_runner import uses_v2_model_runner
from .rejection_adapter import adapted, name_of
from .specs import REJECTION_SAMPLE

_TARGET = "vllm.v1.sample.rejection_sampler:rejection_sample"

_installed: list[Callable[..., Any]] = []


def replace_rejection_sample(
    function: Callable[..., Any], *, when: Gate | str | None = None, allow_v2: bool = False
) -> None:
    """Run `function` in place of vLLM's `rejection_sample`, with the arguments that it declares.

    Use it for speculative decoding without Triton, in place of a patch of that function, which is
    given probabilities before 0.16 and logits since. Yours gets probabilities if it declares
    `target_probs`, and logits if `target_logits`. An option that it doesn't declare raises once the
    user turns it on.

    Model runner V2 never calls it, so speculative decoding there raises at start-up, unless
    `allow_v2`. From 0.34 there is only V2, and the call raises unless `when` excludes it.

        def my_rejection_sample(
            draft_token_ids, num_draft_tokens, target_probs, bonus_token_ids, sampling_metadata
        ):
            if not sampling_metadata.all_greedy:
                raise NotImplementedError("my_backend verifies drafts only for greedy requests.")
            best = target_probs.argmax(dim=-1)
            return my_accept(draft_token_ids, num_draft_tokens, best, bonus_token_ids)

        replace_rejection_sample(my_rejection_sample, when="<0.34")
    """
    if not as_gate(when) or function in _installed:
        return
    if REJECTION_SAMPLE.found() == "gone":
        raise UnsupportedError(
            f"{installed_label()} has no {_TARGET}, since from 0.34 it has only "
            "model runner V2. Its place is taken by "
            "vllm.v1.worker.gpu.spec_decode.rejection_sampler:RejectionSampler, whose "
            "rejection_sample is another function. Pass when='<0.34' to skip this."
        )
    patches = PatchSet("vllm_compat")
    patches.replace(_TARGET, reason="the backend's rejection sampling")(
        adapted(function, Parameters.of(resolve(_TARGET)))
    )
    if not allow_v2:
        _guard_against_v2(patches, name_of(function))
    patches.apply()
    _installed.append(function)
    on_undo(lambda: _installed.remove(function))


def _guard_against_v2(patches: PatchSet, subject: str) -> None:
    """The caller may come before the config, between it and the worker, or inside the worker."""
    reason = "model runner V2 would bypass the backend's rejection sampling"

    def check(config: Any) -> None:
        if config is None or config.speculative_config is None:
            return
        if uses_v2_model_runner(config):
            raise UnsupportedError(
                f"{subject} would never run: this config uses model runner V2, which has "
                f"its own rejection sampling in {installed_label()}. Set "
                "VLLM_USE_V2_MODEL_RUNNER=0, or leave the speculative method out of "
                "set_model_runner_policy(). If the backend serves V2 otherwise, pass allow_v2=True."
            )

    # Read directly, since some releases' getter builds a default config, and others' raises.
    check(find("vllm.config.vllm:_current_vllm_config"))

    @patches.wrap("vllm.config:VllmConfig.__post_init__", reason=reason)
    def check_config(original: Callable[[Any], None], config: Any) -> None:
        is_copy = bool(config.instance_id)  # as for a draft model, which chooses no runner
        original(config)
        if not is_copy:
            check(config)

    @patches.wrap("vllm.v1.worker.worker_base:WorkerBase.__init__", reason=reason)
    def check_worker(original: Callable[..., None], worker: Any, *args: Any, **kwargs: Any) -> None:
        original(worker, *args, **kwargs)
        check(worker.vllm_config)
