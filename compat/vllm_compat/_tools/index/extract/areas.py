"""The parts of vLLM about which fewer facts are kept, so that the index stays small."""

_VENDORED_PACKAGES = ("vllm.third_party.", "vllm.vllm_flash_attn.")
MODELS = "vllm.model_executor.models."
_MODEL_PACKAGES = (MODELS, "vllm.models.")
_MODEL_HANDLERS = ("adapters", "interfaces", "interfaces_base", "registry", "utils")


def is_vendored(module: str) -> bool:
    return module.startswith(_VENDORED_PACKAGES)


def is_a_model(module: str) -> bool:
    return module.startswith(_MODEL_PACKAGES)


def is_core(module: str) -> bool:
    return keeps_mentions(module) and not is_a_model(module)


def handles_models(module: str) -> bool:
    """Whether it lies among the models, but works on any of them."""
    return module.removeprefix(MODELS) in _MODEL_HANDLERS


def model_of(module: str) -> str:
    """The first name below a package of models, or nothing for any other module."""
    below = (module.removeprefix(each) for each in _MODEL_PACKAGES if module.startswith(each))
    return next(below, "").partition(".")[0]


def keeps_mentions(module: str) -> bool:
    return not is_vendored(module) and not module.startswith(("vllm.benchmarks.", "vllm.models."))
