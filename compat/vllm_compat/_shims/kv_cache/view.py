"""A layer's KV tensor, seen in one way on every release."""

from typing import Any

from ..._core.errors import UnsupportedError
from .view_axes import KVCacheAxes
from .view_layer import Layer
from .view_shapes import Match


class KVCacheView:
    """A layer's KV tensor, as `view_kv_cache` gives it. Each tensor here shares its memory.

    Use `blocks` to save and load whole blocks, whatever the backend. Use `keys` and `values` for
    single tokens: they need the backend's axes, and raise `UnsupportedError` where those aren't
    known, as for the CPU's and ROCm's kernels.

        saved = view.blocks[[1, 2]].clone()
        view.blocks[[3, 4]] = saved
        key = view.keys[divmod(slot, view.keys.shape[1])]
    """

    def __init__(self, cache: Any, layer: Layer, match: Match) -> None:
        self._cache, self._layer, self._match = cache, layer, match
        parts = layer.block_size // match.kernel_block_size
        by_block = cache.movedim(match.block_axis, 0)
        num_blocks = layer.num_blocks or len(by_block)
        if len(by_block) < num_blocks * parts:
            raise UnsupportedError(
                f"The KV cache of {layer.name} has {len(by_block)} blocks of "
                f"{match.kernel_block_size} tokens, and not {num_blocks} of {layer.block_size}."
            )
        self.block_size: int = layer.block_size
        """The tokens in one of the scheduler's blocks."""
        self.blocks: Any = by_block[: num_blocks * parts].unflatten(0, (num_blocks, parts))
        """`blocks[block_id]` is the whole of that block, in an order that `layout` names."""

    @property
    def layout(self) -> str:
        """Blocks may be copied between two caches only if this is equal."""
        backend, block = self._layer.backend, self.blocks[0]
        # A kernel with an order of its own sees the memory, and not the shape.
        order = sorted(range(block.dim()), key=lambda axis: -block.stride(axis))
        order = [axis for axis in order if block.shape[axis] > 1]
        return (
            f"{backend.__module__}.{backend.__qualname__} {self._layer.cache_dtype} {block.dtype} "
            f"shape={list(block.shape)} order={order} axes={self._match.axes}"
        )

    @property
    def axes(self) -> KVCacheAxes:
        """The axes of the tensor that was given."""
        if self._match.axes is None:
            raise UnsupportedError(
                f"Can't tell where the keys and values of {self._layer.name} are: "
                f"{self._layer.backend.__name__} may keep them in a kernel's own order within "
                "a block. Whole blocks can still be copied, through `blocks`."
            )
        return self._match.axes

    @property
    def keys(self) -> Any:
        """[kernel block, token, head, head size]. For MLA, the latent vectors, as one head."""
        return self._half(0, slice(0, self._layer.head_size))

    @property
    def values(self) -> Any:
        """As `keys`. For MLA it raises `UnsupportedError`."""
        if self.axes.kv is None:
            raise UnsupportedError(f"{self._layer.name} uses MLA, so its cache has only `keys`.")
        return self._half(1, slice(self._layer.head_size, None))

    def _half(self, index: int, packed: slice) -> Any:
        axes, cache = self.axes, self._cache
        heads = axes.heads
        if heads is None:
            cache, heads = cache.unsqueeze(-1), cache.dim()
        order = (axes.blocks, axes.tokens, heads, axes.head_size)
        if axes.kv is None or axes.kv == axes.head_size:
            return cache.permute(order)[..., packed]
        return cache.permute(axes.kv, *order)[index]
