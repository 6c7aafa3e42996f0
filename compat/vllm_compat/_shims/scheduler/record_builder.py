"""Build one of the scheduler's records from the fields that this release has."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from ..._core.signatures import Parameters, lacking
from ..._core.version import installed_label
from .specs import STEP_BUILDERS

BlockIds = Sequence[Sequence[int]]


@functools.cache
def _record(name: str) -> tuple[Any, Parameters]:
    STEP_BUILDERS.found()
    cls = resolve(f"vllm.v1.core.sched.output:{name}")
    return cls, Parameters.of(cls)


def build_record(name: str, ours: Mapping[str, Any], further: Mapping[str, Any]) -> Any:
    """A release that lacks one of `ours` has no need of it. A `further` field must then be None."""
    STEP_BUILDERS.check_switches()
    cls, taken = _record(name)
    for field, value in further.items():
        if field not in taken.names and value is not None:
            raise lacking(name, field, None)
    fields = {field: value for field, value in {**ours, **further}.items() if field in taken.names}
    if unfilled := sorted(taken.names - taken.defaults.keys() - fields.keys()):
        raise UnsupportedError(
            f"{name} requires {', '.join(unfilled)} in {installed_label()}, for which the builder "
            "knows no value."
        )
    record = cls(**fields)
    STEP_BUILDERS.check(record)
    return record


def request_ids(argument: str, req_ids: Iterable[str]) -> list[str]:
    if isinstance(req_ids, str):
        raise UsageError(f"{argument} takes a collection of IDs, such as [{req_ids!r}].")
    return list(req_ids)


def block_tables(block_ids: BlockIds) -> tuple[list[int], ...]:
    """Copies, since a runner appends to them."""
    try:
        return tuple([int(block) for block in group] for group in block_ids)
    except TypeError:
        raise UsageError(
            f"Give a list of block IDs for each KV cache group, such as ([1, 2],), not {block_ids}."
        ) from None
