"""`AutoWeightsLoader` with the arguments that skip weights."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..._bridges.resolving import resolve
from .specs import LOADER_CLASS, WEIGHTS_LOADER

if TYPE_CHECKING:
    from vllm.model_executor.models.utils import AutoWeightsLoader as _Upstream
else:
    _Upstream = resolve(LOADER_CLASS)


class AutoWeightsLoader(_Upstream):
    """vLLM's loader of a model's weights, with `skip_prefixes` and `skip_substrs` on every release.

    Use it in a model's `load_weights`, in place of vLLM's class, which loses those two in 0.29 and
    lacks `ignore_unexpected_suffixes` in 0.11.0. A weight is skipped if its name, after the mapper,
    starts with one of the prefixes or contains one of the substrings. As before 0.29, a tied weight
    is loaded under each name that isn't skipped. From 0.11.1 to 0.28 this is vLLM's own class.

        loader = AutoWeightsLoader(self, skip_prefixes=["lm_head."] if is_tied else None)
        loaded = loader.load_weights(weights)
    """

    def __init__(
        self,
        module: Any,
        *,
        skip_prefixes: list[str] | None = None,
        skip_substrs: list[str] | None = None,
        ignore_unexpected_prefixes: list[str] | None = None,
        ignore_unexpected_suffixes: list[str] | None = None,
    ) -> None:
        """vLLM's arguments, as 0.28 has them."""
        super().__init__(module, ignore_unexpected_prefixes=ignore_unexpected_prefixes)
        self.skip_prefixes = skip_prefixes or []
        self.ignore_unexpected_suffixes = ignore_unexpected_suffixes or []
        if WEIGHTS_LOADER.found() == "no_suffixes":
            self.skip_substrs = [*(skip_substrs or []), *self.ROTARY_EMBEDS_UNUSED_WEIGHTS]
            return
        self.skip_substrs = skip_substrs or []
        # vLLM loads a tied weight only under its first name, which may be skipped or absent.
        # Its own models count on that, and may raise if they get the other name alone.
        self.aliased_params = {
            alias: first
            for alias, first in self.aliased_params.items()  # type: ignore[has-type]
            if _is_loaded_by_vllm(module, alias, first)
            and not (self._is_listed(alias) or self._is_listed(first))
        }

    def _is_listed(self, name: str) -> bool:
        has_prefix = name.startswith(tuple(self.skip_prefixes))
        return has_prefix or any(each in name for each in self.skip_substrs)

    def _can_skip(self, qualname: str) -> bool:
        return self._is_listed(qualname) or super()._can_skip(qualname)

    def _can_ignore_unexpected(self, qualname: str) -> bool:
        # Only here does 0.29 still ask about an unknown name with a dot after it.
        return (
            self._is_listed(qualname)
            or qualname.endswith(tuple(self.ignore_unexpected_suffixes))
            or super()._can_ignore_unexpected(qualname)
        )

    def _load_module(self, base_prefix: str, module: Any, weights: Any) -> Iterable[str]:
        if not (base_prefix and self._is_listed(f"{base_prefix}.")):
            yield from super()._load_module(base_prefix, module, weights)


def _is_loaded_by_vllm(model: Any, alias: str, first: str) -> bool:
    """Whether both names lie in one child whose `load_weights` is vLLM's."""
    path = alias
    while path := path.rpartition(".")[0]:
        method = getattr(model.get_submodule(path), "load_weights", None)
        if first.startswith(f"{path}.") and getattr(method, "__module__", "").startswith("vllm."):
            return True
    return False


if not TYPE_CHECKING and WEIGHTS_LOADER.found() == "skips":
    AutoWeightsLoader = _Upstream
