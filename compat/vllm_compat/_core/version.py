"""Version checks. This module loads with the package, so it imports little."""

from __future__ import annotations

from .errors import UnknownVersionError, UnsupportedError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from packaging.version import Version

    Function = TypeVar("Function", bound=Callable[..., object])

_detected: dict[str, Version] = {}
_is_answers: dict[str, bool] = {}
_range_answers: dict[str, bool] = {}


def constant_for_dynamo(function: Function) -> Function:
    """Do what `torch.compiler.assume_constant_result` does, without importing torch.

    Dynamo traces through `functools.cache`, and then breaks the graph at the first file read.
    """
    function._dynamo_marked_constant = True  # type: ignore[attr-defined]
    return function


@constant_for_dynamo
def vllm_version() -> Version:
    """The release of the `vllm` package that would be imported, without importing it.

    Use it to show or to log the release, in place of `vllm.__version__`. To branch on the release,
    use `vllm_version_matches`. Local, post and rc suffixes are dropped, and a dev build keeps its
    `.devN`. `VLLM_VERSION` overrides what is detected. A build that has no version raises
    `UnknownVersionError`.

        banner = f"my_backend on vLLM {vllm_version()}"
    """
    if not _detected:
        from .detection import detect_version
        from .releases import without_suffixes

        build = detect_version()
        _detected.update(build=build, release=without_suffixes(build))
    return _detected["release"]


@constant_for_dynamo
def vllm_version_is(release: str) -> bool:
    """Whether vLLM is exactly this release, whatever its local, post or rc suffix.

    Use it for a fault of one release, or in place of your own function of this name. For a change
    that lasts, use `vllm_version_matches`, which also covers the next patch release. "0.20" means
    0.20.0, and a dev build is no release. It causes no graph break under `torch.compile`.

        lacks_gated_norm = vllm_version_is("0.11.0")
    """
    try:
        return _is_answers[release]
    except (KeyError, TypeError):
        pass
    from .releases import parse_release

    answer = _is_answers[release] = parse_release(release) == vllm_version()
    return answer


@constant_for_dynamo
def vllm_version_matches(spec: str) -> bool:
    """Whether vLLM is in a range such as ">=0.20,<0.24".

    Use it for a change of behaviour that no probe can see. Where one can, prefer the probe: on
    vLLM's main and on forks, the version lags the API. The range is PEP 440, so a whole minor
    series is "0.20.*". A dev build counts as the release that it leads to. It causes no graph break
    under `torch.compile`.

        scheduler_counts_cache_lookups = vllm_version_matches(">=0.27")
    """
    try:
        return _range_answers[spec]
    except (KeyError, TypeError):
        pass
    from .ranges import in_range, parse_range

    wanted = parse_range(spec)
    vllm_version()
    answer = _range_answers[spec] = in_range(_detected["build"], wanted)
    return answer


def require_vllm(spec: str, needed_by: str = "This package") -> None:
    """Raise `UnsupportedError` unless vLLM is in the range.

    Use it to stop start-up on a release that your plugin doesn't support. Call it inside the
    function that your `vllm.general_plugins` entry point names. vLLM swallows an exception from a
    platform plugin, and only logs one from the top level of an entry point's module.

        def set_up():
            require_vllm(">=0.20", needed_by="my_backend")
    """
    if not vllm_version_matches(spec):
        raise UnsupportedError(
            f"{needed_by} needs vLLM {spec.strip()}, but this is vLLM {vllm_version()}."
        )


@constant_for_dynamo
def installed_label() -> str:
    """The installed vLLM in words, for messages. Never raises, since shims run on any build."""
    try:
        return f"vLLM {vllm_version()}"
    except UnknownVersionError:
        return "this vLLM (version unknown)"


def forget_version() -> None:
    """Detect again at the next check. For tests."""
    _detected.clear()
    _is_answers.clear()
    _range_answers.clear()
