"""Whether a request was ever preempted, which 0.11.0 forgets once the request runs again."""

from typing import Any

from ..._bridges.resolving import resolve
from ..._core.journal import on_undo


class _NotesPreemptions:
    """Stands at `Request.status`. It has no `__get__`, so reads go straight to the instance."""

    def __set__(self, request: Any, status: Any) -> None:
        vars(request)["status"] = status
        if status.name == "PREEMPTED":
            request._compat_was_preempted = True


def was_preempted(request: Any) -> bool:
    if request.status.name == "PREEMPTED":
        return True
    if hasattr(request, "num_preemptions"):
        return bool(request.num_preemptions > 0)
    return hasattr(request, "_compat_was_preempted")


def note_preemptions(request: Any) -> None:
    """From now on, and for every request, unless vLLM counts them itself."""
    if hasattr(request, "num_preemptions"):
        return
    cls = resolve("vllm.v1.request:Request")
    if "status" not in vars(cls):
        cls.status = _NotesPreemptions()
        on_undo(lambda: delattr(cls, "status"))
