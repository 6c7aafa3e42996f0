"""Fields that some releases have under two names at once, model-labelled from vLLM's source.

tests/vllm/test_renames.py holds them against what real releases do.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from packaging.version import Version

from ....._bridges.drift import Row, Verdict
from .subjects import CONSTRUCTOR, Subject

Rows = dict[str, list[Row]]


@dataclass(frozen=True)
class Overlap:
    owner: str
    live: str
    """The name or path that vLLM acts on."""
    other: str
    verdict: Verdict
    """For the other one: TWIN, COPY_OF, or COPY if vLLM acts on it just as much."""
    since: str
    until: str
    idle: str = ""
    """If vLLM later copies the other over the live one: the literal with which it doesn't."""


_INTERLEAVE = ("cp_kv_cache_interleave_size", "dcp_kv_cache_interleave_size")
_LENGTHS = ("model_config.max_model_len", "scheduler_config.max_model_len")
_CHUNKING = ("chunked_prefill_enabled", "enable_chunked_prefill")
_POOLING = ("PoolingParams", "use_activation")

OVERLAPS = (
    # The scheduler reads the first, and the encoder's budget the second.
    Overlap("SchedulerConfig", *_CHUNKING, Verdict.COPY_OF, "", "0.11.1"),
    # The workers read the first, and the scheduler the second.
    Overlap("VllmConfig", *_LENGTHS, Verdict.COPY, "", "0.11.1"),
    # Clients are sent both.
    Overlap("ChatMessage", "reasoning", "reasoning_content", Verdict.COPY_OF, "0.11.1", "0.16.0"),
    Overlap("DeltaMessage", "reasoning", "reasoning_content", Verdict.COPY_OF, "0.11.1", "0.16.0"),
    # FlashInfer's backend long went on reading the second.
    Overlap("ParallelConfig", *_INTERLEAVE, Verdict.COPY_OF, "0.12.0", "", idle="1"),
    # `verify` copies these. Before 0.14 it takes False for True, so they are never written.
    Overlap(*_POOLING, "activation", Verdict.TWIN, "0.11.1", "0.16.0", idle="None"),
    Overlap(*_POOLING, "softmax", Verdict.TWIN, "0.11.1", "0.16.0", idle="None"),
    Overlap(*_POOLING, "normalize", Verdict.TWIN, "0.14.0", "0.16.0", idle="None"),
    Overlap("LoRARequest", "lora_path", "lora_local_path", Verdict.TWIN, "", "0.14.0"),
)
# The classes that hold one of two copies, and can't reach the other.
_PARTS = {"model_config": "ModelConfig", "scheduler_config": "SchedulerConfig"}


def are_one_field(subject: Subject, old: str, new: str) -> bool:
    return any((each.other, each.live) == (old, new) for each in _of(subject))


def with_overlaps(subject: Subject, rows: Rows) -> Rows:
    """For a class or its constructor. These rows take the place of a mere twin's."""
    found: Rows = defaultdict(list)
    for name, row in _rows(subject):
        found[name].append(row)
    for name, added in found.items():
        periods = {(row.since, row.until) for row in added}
        kept = [row for row in rows.get(name, ()) if not _is_twin_in(row, periods)]
        found[name] = [*kept, *added]
    return {**rows, **found}


def _is_twin_in(row: Row, periods: set[tuple[str, str]]) -> bool:
    return row.verdict is Verdict.TWIN and (row.since, row.until) in periods


def _of(subject: Subject) -> list[Overlap]:
    return [each for each in OVERLAPS if subject.is_class and subject.is_named([each.owner])]


def _rows(subject: Subject) -> Iterator[tuple[str, Row]]:
    own = _of(subject)
    for each in own:
        yield each.other, Row(each.since, each.until, each.verdict, each.live)
        if each.verdict is not Verdict.TWIN:
            yield each.live, Row(each.since, each.until, Verdict.COPY, each.other)
    for live in dict.fromkeys(each.live for each in own):
        feeders = [each for each in own if each.live == live and each.idle]
        yield from ((live, row) for row in _fed_by(feeders))
    for each in OVERLAPS:
        if each.verdict is Verdict.TWIN and subject.is_named([f"{each.owner}.{CONSTRUCTOR}"]):
            yield each.other, Row(each.since, each.until, Verdict.TWIN, each.live)
        for path in (each.live, each.other):
            part, _, name = path.rpartition(".")
            if part and subject.is_class and subject.is_named([_PARTS[part]]):
                start = f"{each.owner}, with {path!r}"
                yield name, Row(each.since, each.until, Verdict.COPY_ELSEWHERE, start)


def _fed_by(feeders: list[Overlap]) -> Iterator[Row]:
    """A row for each period. One name's feeders may come one by one, and must leave together."""
    starts = sorted({each.since for each in feeders}, key=Version)
    for since, until in itertools.pairwise([*starts, feeders[0].until] if feeders else []):
        active = [each for each in feeders if Version(each.since) <= Version(since)]
        entries = ", ".join(f"{each.other!r}: {each.idle}" for each in active)
        yield Row(since, until, Verdict.FED_BY, f"{{{entries}}}")
