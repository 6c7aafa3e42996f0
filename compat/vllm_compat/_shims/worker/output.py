"""Build `ModelRunnerOutput`."""

from collections.abc import Mapping
from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from ..._core.probes import import_first
from ..._core.signatures import Parameters, lacking
from ..._core.version import constant_for_dynamo, installed_label
from .specs import MODEL_RUNNER_OUTPUT


class _Installed:
    """What the first call finds in vLLM."""

    cls: Any = None
    is_indexed = False
    to_array: Any = None


@constant_for_dynamo
def _look_once() -> None:
    if _Installed.cls is not None:
        return
    cls = resolve("vllm.v1.outputs:ModelRunnerOutput")
    _Installed.is_indexed = MODEL_RUNNER_OUTPUT.found() != "plain"
    if MODEL_RUNNER_OUTPUT.found() == "arrays":
        _Installed.to_array = import_first("numpy:array")
    _Installed.cls = cls


_fields_by_class: dict[type, tuple[str, ...]] = {}


@constant_for_dynamo
def _fields(cls: type) -> tuple[str, ...]:
    if cls not in _fields_by_class:
        if not (isinstance(cls, type) and issubclass(cls, _Installed.cls)):
            raise UsageError(f"output_cls must derive from ModelRunnerOutput, and is {cls!r}.")
        _fields_by_class[cls] = tuple(Parameters.of(cls).names)
    return _fields_by_class[cls]


def model_runner_output(
    *,
    req_ids: list[str],
    sampled_token_ids: list[list[int]],
    logprobs: Any = None,
    prompt_logprobs_dict: dict[str, Any] | None = None,
    pooler_output: list[Any] | None = None,
    req_id_to_index: Mapping[str, int] | None = None,
    output_cls: type | None = None,
    **other_fields: Any,
) -> Any:
    """Build vLLM's `ModelRunnerOutput`. A request in the middle of its prefill samples `[]`.

    Use it in place of that class, which requires `req_id_to_index` until 0.34 drops it, and takes
    the tokens as NumPy arrays on 0.11.1 and 0.11.2.

    The rows are in the order of `req_ids`, unless `req_id_to_index` gives each request's row. One
    of the `other_fields` that this release lacks must be None. `output_cls` is a dataclass that
    adds a backend's own fields, which are then among the `other_fields`.

        output = model_runner_output(req_ids=["a", "b"], sampled_token_ids=[[7], []])
    """
    _look_once()
    cls = _Installed.cls if output_cls is None else output_cls
    if other_fields:
        for name in other_fields.keys() - _fields(cls):
            if other_fields.pop(name) is not None:
                raise lacking(cls.__name__, name, None)
    if not _Installed.is_indexed and req_id_to_index is not None:
        req_ids = _in_row_order(req_ids, req_id_to_index)
    # A subclass may declare the index, to keep it where vLLM has dropped it.
    keeps_index = output_cls is not None and "req_id_to_index" in _fields(cls)
    if _Installed.is_indexed or keeps_index:
        if req_id_to_index is None:
            req_id_to_index = {req_id: row for row, req_id in enumerate(req_ids)}
        other_fields["req_id_to_index"] = req_id_to_index
    if _Installed.to_array is not None:
        sampled_token_ids = [_Installed.to_array(row, dtype="int64") for row in sampled_token_ids]
    return cls(
        req_ids=req_ids,
        sampled_token_ids=sampled_token_ids,
        logprobs=logprobs,
        prompt_logprobs_dict=prompt_logprobs_dict or {},
        pooler_output=pooler_output or [],
        **other_fields,
    )


def _in_row_order(req_ids: list[str], rows: Mapping[str, int]) -> list[str]:
    """Where there is no index, a request's place in `req_ids` is its row."""
    by_row = {rows.get(req_id): req_id for req_id in req_ids}
    if by_row.keys() != set(range(len(req_ids))):
        raise UnsupportedError(
            f"ModelRunnerOutput has no req_id_to_index in {installed_label()}, so the "
            f"{len(req_ids)} requests must have the first rows, one each, and not {dict(rows)}."
        )
    return [by_row[row] for row in range(len(req_ids))]
