"""How much of a request's prompt was cached, as vLLM's output and statistics show it."""

from dataclasses import dataclass
from typing import Any

from ..._core.errors import UsageError
from .preemptions import note_preemptions, was_preempted
from .specs import CACHED_TOKENS


@dataclass(frozen=True, kw_only=True)
class CachedTokens:
    """The tokens of a prompt that needed no computing, as `cached_tokens` gives them.

    Use it to tell the prefix cache's hits from a connector's. Before 0.12 vLLM counts only the
    total, so the parts are None unless you recorded them.

        hits = cached_tokens(request)
        is_transferred = hits is not None and bool(hits.external)
    """

    total: int
    """Those from either source."""
    external: int | None
    """Those from a KV connector, or None where vLLM's scheduler didn't count them apart."""

    @property
    def local(self) -> int | None:
        """Those from the engine's own prefix cache."""
        return None if self.external is None else self.total - self.external


def record_cached_tokens(request: Any, *, local: int, external: int = 0) -> None:
    """Record the hits of the scheduler's `Request`. Only its first prefill counts.

    Use it in your own scheduler, in place of setting `request.num_cached_tokens`, which gained a
    second counter in 0.16 and became `PrefillStats` in 0.20. Call it as you admit the request, or
    after vLLM's `schedule` to replace its counts. `local` is from the prefix cache, and `external`
    from a KV connector.

        record_cached_tokens(request, local=32, external=16)
    """
    if min(local, external) < 0:
        raise UsageError(f"Hits can't be negative: {local} local and {external} external.")
    if hasattr(request, "num_external_computed_tokens"):
        request.num_external_computed_tokens = external  # vLLM sets it at every admission
    note_preemptions(request)
    if _has_output(request) or was_preempted(request):
        return
    length = request.num_prompt_tokens
    if local + external > length:
        raise UsageError(
            f"Request {request.request_id} can't have {local} local and {external} external hits "
            f"in a prompt of {length} tokens."
        )
    if CACHED_TOKENS.found() == "stats":
        CACHED_TOKENS.check(request.prefill_stats)
        request.prefill_stats.set(
            num_prompt_tokens=length,
            num_local_cached_tokens=local,
            num_external_cached_tokens=external,
        )
    else:
        # These releases don't count the last token, which is computed again for its logits.
        request.num_cached_tokens = min(local + external, length - 1)
        request._compat_cached_tokens = CachedTokens(total=local + external, external=external)


def cached_tokens(request: Any) -> CachedTokens | None:
    """The hits on record. None before they are recorded, and once the request has given output.

    Use it in a scheduler, in place of reading `request.num_cached_tokens` or, from 0.20,
    `request.prefill_stats`.

        hits = cached_tokens(request)
        num_to_compute = request.num_prompt_tokens - (hits.total if hits else 0)
    """
    if _has_output(request):
        return None
    if CACHED_TOKENS.found() == "stats":
        stats = request.prefill_stats
        CACHED_TOKENS.check(stats)
        if not stats.num_prompt_tokens:
            return None
        return CachedTokens(
            total=stats.num_cached_tokens, external=stats.num_external_cached_tokens
        )
    recorded: CachedTokens | None = getattr(request, "_compat_cached_tokens", None)
    if recorded is not None:
        return recorded
    total = request.num_cached_tokens
    if total < 0:
        return None
    external = getattr(request, "num_external_computed_tokens", None)
    return CachedTokens(total=total, external=None if external is None else min(external, total))


def take_cached_token_fields(request: Any, *, kv_cache_manager: Any) -> dict[str, Any]:
    """The keywords that carry the hits in the request's next `EngineCoreOutput`.

    Use it in a scheduler that builds each output itself, in place of passing `num_cached_tokens`
    or, from 0.20, `prefill_stats`. Call it for each output, before the request's blocks are freed.

        from vllm.v1.engine import EngineCoreOutput

        hits = take_cached_token_fields(request, kv_cache_manager=self.kv_cache_manager)
        output = EngineCoreOutput(request_id=request.request_id, new_token_ids=[7], **hits)
    """
    if CACHED_TOKENS.found() == "stats":
        stats = request.take_prefill_stats()
        if hasattr(stats, "finalize"):
            stats.finalize(kv_cache_manager.estimate_cached_tokens(request))
        return {"prefill_stats": stats}
    fields = {"num_cached_tokens": request.num_cached_tokens}
    if CACHED_TOKENS.found() == "two_counters":
        fields["num_external_computed_tokens"] = request.num_external_computed_tokens
    return fields


def _has_output(request: Any) -> bool:
    is_taken = CACHED_TOKENS.found() == "stats" and request.prefill_stats is None
    return is_taken or request.num_output_tokens > 0
