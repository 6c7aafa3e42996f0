"""Build `ModelRunnerOutput`."""

import functools
from typing import Any

from ..._core.probes import import_first
from ..._core.signatures import Parameters, lacking
from .spec import SHIM


@functools.cache
def _output_class() -> tuple[Any, frozenset[str], bool, Any]:
    cls = import_first("vllm.v1.outputs:ModelRunnerOutput")
    fields = Parameters.of(cls).names
    is_indexed = "req_id_to_index" in fields
    wants_arrays = SHIM.found() == "arrays"
    return cls, fields, is_indexed, import_first("numpy:array") if wants_arrays else None


def model_runner_output(
    *,
    req_ids: list[str],
    sampled_token_ids: list[list[int]],
    logprobs: Any = None,
    prompt_logprobs_dict: dict[str, Any] | None = None,
    pooler_output: list[Any] | None = None,
    **other_fields: Any,
) -> Any:
    """vLLM's `ModelRunnerOutput`. A request in the middle of its prefill samples `[]`.

    One of the `other_fields` that this release lacks must be None.
    """
    cls, fields, is_indexed, to_array = _output_class()
    if other_fields:
        for name in other_fields.keys() - fields:
            if other_fields.pop(name) is not None and name != "req_id_to_index":
                raise lacking("ModelRunnerOutput", name, None)
    if is_indexed:
        other_fields["req_id_to_index"] = {req_id: i for i, req_id in enumerate(req_ids)}
    if to_array is not None:
        sampled_token_ids = [to_array(tokens, dtype="int64") for tokens in sampled_token_ids]
    return cls(
        req_ids=req_ids,
        sampled_token_ids=sampled_token_ids,
        logprobs=logprobs,
        prompt_logprobs_dict=prompt_logprobs_dict or {},
        pooler_output=pooler_output or [],
        **other_fields,
    )
