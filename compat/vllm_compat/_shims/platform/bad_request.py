"""The error that vLLM takes for the client's fault."""

from ..._core.probes import import_first


def bad_request(reason: str) -> Exception:
    """What to raise in `validate_request`, so that the client gets a 400 with the reason."""
    kind: type[Exception] = import_first("vllm.exceptions:VLLMValidationError", default=ValueError)
    return kind(reason)
