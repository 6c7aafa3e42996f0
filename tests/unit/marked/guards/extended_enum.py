# aenum.extend_enum adds the member; no indexed release has it.
# run: check . --vllm 0.30.0
"""The plugin adds a member to one of vLLM's enums before it uses it."""
from aenum import extend_enum
from vllm.v1.request import RequestStatus

if not hasattr(RequestStatus, "PARKED"):
    extend_enum(RequestStatus, "PARKED", -7)


def is_parked(status):
    return status == RequestStatus.PARKED
