"""An engine that only runs a multimodal model's encoder, for other engines to consume."""

from typing import Any

from ..._bridges.resolving import resolve
from ..._core.probes import mentions
from ..common.declaration import no_known_shape


def samples_no_tokens(vllm_config: Any) -> bool:
    """Whether the engine takes itself for one. Its rule has changed twice."""
    transfer = getattr(vllm_config, "ec_transfer_config", None)
    is_marked = getattr(vllm_config, "is_mm_encoder_only", False)
    if transfer is None and not is_marked:
        return False
    step = resolve("vllm.v1.engine.core:EngineCore.step_with_batch_queue")
    if mentions(step, "is_mm_encoder_only"):
        return bool(is_marked)
    if mentions(step, "is_ec_consumer"):
        return transfer is not None and not transfer.is_ec_consumer
    if mentions(step, "is_ec_producer") or mentions(step, "ec_producer"):
        return transfer is not None and bool(transfer.is_ec_producer)
    raise no_known_shape("the engine's rule for an instance that only encodes")
