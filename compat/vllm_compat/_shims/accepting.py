"""Let a plugin take on a field or a switch that a shim would refuse."""

import re

from .._core.errors import UsageError
from .registry import SHIMS

_LABEL = re.compile(r"\w+\.\w+|[A-Z][A-Z0-9_]*")


def accept_unknown(shim: str, *names: str) -> None:
    """Stop a shim from refusing these fields of vLLM's records, or these switches of `vllm.envs`.

    Use it when a newer vLLM sets something that the shim doesn't know, and your plugin handles it
    or can do without it. The shim's error shows the call. It holds in this process, so put it at
    the top of the module that uses the shim. A name that the installed vLLM lacks is harmless.

        accept_unknown("RequestTracker", "NewRequestData.replay_start")
    """
    owners = [each for each in SHIMS.values() if shim in each.exports]
    if not owners:
        raise UsageError(f"{shim!r} is not one of the shims' names, such as 'RequestTracker'.")
    for name in names:
        if not isinstance(name, str) or not _LABEL.fullmatch(name):
            raise UsageError(
                f"{name!r} is neither a field such as 'NewRequestData.priority' "
                "nor a switch such as 'VLLM_BATCH_INVARIANT'."
            )
    owners[0].accept(names)
