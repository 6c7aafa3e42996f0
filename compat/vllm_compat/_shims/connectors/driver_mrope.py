"""From 0.35 a producer tells the consumer how images have shifted a prompt's M-RoPE positions.

A consumer that gets the prompt without its images has no other way to know.
"""

from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UsageError
from ..._core.probes import has_field
from .driver_step import KVConnectorStep

_OUTPUT = "vllm.v1.outputs:KVConnectorOutput"


def reports_deltas(vllm_config: Any) -> bool:
    return bool(
        vllm_config.kv_transfer_config.is_kv_producer
        and vllm_config.model_config.uses_mrope
        and has_field(resolve(_OUTPUT), "mrope_position_deltas")
    )


def report_deltas(step: KVConnectorStep, scheduler_output: Any) -> None:
    for data in scheduler_output.scheduled_new_reqs:
        if _needs_a_delta(data) and data.req_id not in step.mrope_position_deltas:
            raise UsageError(
                f"The KV cache of request {data.req_id} goes to another engine, which needs its "
                "M-RoPE offset. Put that in the KVConnectorStep's mrope_position_deltas."
            )
    if step.mrope_position_deltas:
        step.output = step.output or resolve(_OUTPUT)()
        step.output.mrope_position_deltas = dict(step.mrope_position_deltas)


def _needs_a_delta(data: Any) -> bool:
    if not data.mm_features or data.sampling_params is None:
        return False
    transfer = (data.sampling_params.extra_args or {}).get("kv_transfer_params")
    return isinstance(transfer, dict) and bool(transfer.get("do_remote_decode"))
