# The ImportError is caught and turned into the project's intended 'feature needs newer vLLM' error.
# run: check . --vllm 0.24.0
"""An optional feature turns the ImportError into its own, intended, message."""


def load_patch_type():
    try:
        from vllm.model_executor.model_loader.checkpoint_weight_patch import CheckpointWeightPatch  # missing-module >=0.24.0
    except ImportError as error:
        raise RuntimeError("Sparse updates need vLLM 0.29 or newer; turn them off.") from error
    return CheckpointWeightPatch
