"""The parts of vLLM about which fewer facts are kept, so that the index stays small."""

_VENDORED_PACKAGES = ("vllm.third_party.", "vllm.vllm_flash_attn.")
_MODEL_PACKAGES = ("vllm.model_executor.models.", "vllm.models.")


def is_vendored(module: str) -> bool:
    return module.startswith(_VENDORED_PACKAGES)


def is_a_model(module: str) -> bool:
    return module.startswith(_MODEL_PACKAGES)


def keeps_mentions(module: str) -> bool:
    return not is_vendored(module) and not module.startswith(("vllm.benchmarks.", "vllm.models."))
