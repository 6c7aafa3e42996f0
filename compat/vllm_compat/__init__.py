"""Write a vLLM backend once, and run it on every release.

Importing this package imports neither vLLM nor torch, and changes nothing.
"""

TYPE_CHECKING = False  # type checkers read it as typing's, which is slow to import
if TYPE_CHECKING:
    from ._exports import *  # noqa: F403
    from ._exports import __all__ as __all__
else:
    from ._exports import MODULES as _MODULES

    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        value = globals()[name] = getattr(import_module(_MODULES[name], __name__), name)
        return value

    def __dir__() -> list[str]:
        return __all__

    # Loaded now, since torch.compile can't trace an import, and these may first be used under it.
    from ._core.version import require_vllm, vllm_version, vllm_version_is, vllm_version_matches  # noqa: F401
