"""The parts of vLLM about which fewer facts are kept, so that the index stays small."""

_VENDORED_PACKAGES = ("vllm.third_party.", "vllm.vllm_flash_attn.")
_MODEL_PACKAGES = ("vllm.model_executor.models.", "vllm.models.")


def is_vendored(module: str) -> bool:
    return module.startswith(_VENDORED_PACKAGES)


def is_a_model(module: str) -> bool:
    return module.startswith(_MODEL_PACKAGES)


def model_of(module: str) -> str:
    """The first name below a package of models, or nothing for any other module."""
    below = (module.removeprefix(each) for each in _MODEL_PACKAGES if module.startswith(each))
    return next(below, "").partition(".")[0]


def keeps_mentions(module: str) -> bool:
    return not is_vendored(module) and not module.startswith(("vllm.benchmarks.", "vllm.models."))
