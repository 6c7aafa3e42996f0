"""Give a backend's rejection sampling the signature of vLLM's `rejection_sample`."""

from collections.abc import Callable
from typing import Any

from ..._core.errors import UnsupportedError, UsageError
from ..._core.signatures import Parameters, is_neutral
from ..._core.version import installed_label
from .specs import REJECTION_SAMPLE

_PROBS, _LOGITS = "target_probs", "target_logits"


def name_of(function: Callable[..., Any]) -> str:
    return getattr(function, "__qualname__", repr(function))


def adapted(function: Callable[..., Any], passed: Parameters) -> Callable[..., Any]:
    """It is written out as source, since matching names on each call costs microseconds."""
    taken, subject = Parameters.of(function), name_of(function)
    if (_PROBS in taken.names) == (_LOGITS in taken.names):
        raise UsageError(f"{subject} must declare either {_PROBS} or {_LOGITS}.")
    given = _PROBS if _PROBS in passed.names else _LOGITS
    wanted = _PROBS if _PROBS in taken.names else _LOGITS
    if lacking := sorted(taken.names - taken.defaults.keys() - passed.names - {wanted}):
        raise UnsupportedError(
            f"{subject} requires {', '.join(lacking)}, which {installed_label()} doesn't pass. "
            "Give it a default."
        )

    def require_neutral(name: str, value: object) -> None:
        if not is_neutral(value, passed.defaults[name]):
            raise UnsupportedError(f"{name} is turned on, but {subject} doesn't declare it.")

    lines = [f"def rejection_sample({_parameter_list(passed)}):"]
    for name in passed.defaults:
        if name not in taken.names:
            lines.append(f"    if {name} is not _off_{name}: _require_neutral({name!r}, {name})")
    arguments = [f"{name}={name}" for name in sorted(taken.names & passed.names - {wanted})]
    arguments.append(f"{wanted}={_conversion(given, wanted)}")
    lines.append(f"    return _function({', '.join(arguments)})")

    scope = {"__name__": __name__, "_function": function, "_require_neutral": require_neutral}
    scope.update({f"_off_{name}": value for name, value in passed.defaults.items()})
    exec(compile("\n".join(lines), f"<adapter of {subject}>", "exec"), scope)
    return scope["rejection_sample"]  # type: ignore[return-value]


def _parameter_list(parameters: Parameters) -> str:
    names = list(parameters.positional)
    if keyword_only := sorted(parameters.names.difference(names)):
        names += ["*", *keyword_only]
    return ", ".join(f"{n}=_off_{n}" if n in parameters.defaults else n for n in names)


def _conversion(given: str, wanted: str) -> str:
    """The expression that makes the wanted quantity of vLLM's argument."""
    from_logits = given if wanted == _LOGITS else f"{given}.float().softmax(dim=-1)"
    from_probs = given if wanted == _PROBS else f"{given}.log()"
    if REJECTION_SAMPLE.found() == "raw_if_greedy":
        return f"({from_logits} if sampling_metadata.all_greedy else {from_probs})"
    return from_logits if given == _LOGITS else from_probs
