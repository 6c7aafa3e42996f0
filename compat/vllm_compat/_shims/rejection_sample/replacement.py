"""Install a backend's own rejection sampling for speculative decoding."""

from collections.abc import Callable
from typing import Any

from ..._core.errors import UnsupportedError, UsageError
from ..._core.gates import Gate, as_gate
from ..._core.journal import on_undo
from ..._core.probes import import_first
from ..._core.signatures import Parameters, is_neutral
from ..._core.version import installed_label
from ..._patches.patch_set import PatchSet
from .spec import SHIM

_MODULE = "vllm.v1.sample.rejection_sampler"
_PROBS, _LOGITS = "target_probs", "target_logits"

_installed: list[Callable[..., Any]] = []


def replace_rejection_sample(
    function: Callable[..., Any], *, when: Gate | str | None = None
) -> None:
    """Run `function` in place of vLLM's `rejection_sample`, with the arguments that it declares.

    It gets probabilities if it declares `target_probs`, and logits if `target_logits`.
    """
    if not as_gate(when) or function in _installed:
        return
    if SHIM.found() == "gone":
        raise UnsupportedError(
            f"{installed_label()} has no {_MODULE}:rejection_sample, which went with the V1 model "
            "runner in 0.34. Its place is taken by "
            "vllm.v1.worker.gpu.spec_decode.rejection_sampler:RejectionSampler, whose "
            "rejection_sample is another function. Pass when='<0.34' to skip this."
        )
    original = import_first(f"{_MODULE}:rejection_sample")
    patches = PatchSet("vllm_compat")
    patches.replace(f"{_MODULE}:rejection_sample", reason="the backend's rejection sampling")(
        _adapted(function, Parameters.of(original))
    )
    patches.apply()
    _installed.append(function)
    on_undo(lambda: _installed.remove(function))


def _adapted(function: Callable[..., Any], passed: Parameters) -> Callable[..., Any]:
    taken, subject = Parameters.of(function), getattr(function, "__qualname__", repr(function))
    if (_PROBS in taken.names) == (_LOGITS in taken.names):
        raise UsageError(f"{subject} must declare either {_PROBS} or {_LOGITS}.")
    given = _PROBS if _PROBS in passed.names else _LOGITS
    wanted = _PROBS if _PROBS in taken.names else _LOGITS
    if lacking := sorted(taken.names - taken.defaults.keys() - passed.names - {wanted}):
        raise UnsupportedError(
            f"{subject} requires {', '.join(lacking)}, which {installed_label()} doesn't pass. "
            "Give it a default."
        )
    is_raw_if_greedy = SHIM.found() == "raw_if_greedy"
    options = {name: value for name, value in passed.defaults.items() if name not in taken.names}

    def rejection_sample(*args: Any, **kwargs: Any) -> Any:
        kwargs.update(zip(passed.positional, args, strict=False))
        for name, neutral in options.items():
            if not is_neutral(kwargs.get(name, neutral), neutral):
                raise UnsupportedError(f"{name} is turned on, but {subject} doesn't declare it.")
        target = kwargs.pop(given)
        holds_logits = given == _LOGITS or (
            is_raw_if_greedy and kwargs["sampling_metadata"].all_greedy
        )
        if holds_logits != (wanted == _LOGITS):
            target = target.float().softmax(dim=-1) if holds_logits else target.log()
        arguments = {name: value for name, value in kwargs.items() if name in taken.names}
        return function(**arguments, **{wanted: target})

    return rejection_sample
