"""The error that vLLM takes for the client's fault."""

from ..common.lookups import find


def bad_request(reason: str) -> Exception:
    """What to raise in `validate_request`, so that the client gets a 400 with the reason.

    Use it in place of `ValueError`, which from 0.27 gives the client a 500 with no reason.

        def refuse_logprobs(params):  # called from the platform's validate_request
            if params.logprobs is not None:
                raise bad_request("This backend gives no logprobs.")
    """
    kind: type[Exception] = find("vllm.exceptions:VLLMValidationError", default=ValueError)
    return kind(reason)
