"""KV tensors as vLLM's attention backends shape them, and as their kernels are handed them."""

import importlib
import sys
from dataclasses import dataclass
from types import SimpleNamespace
from unittest import mock

import torch
from vllm.v1 import kv_cache_interface as interface

from vllm_compat import view_kv_cache

from .releases import release_in

CLASSES = {
    "flash_attn": "FlashAttentionBackend",
    "triton_attn": "TritonAttentionBackend",
    "flex_attention": "FlexAttentionBackend",
    "flashinfer": "FlashInferBackend",
    "rocm_attn": "RocmAttentionBackend",
    "cpu_attn": "TorchSDPABackend" if release_in("==0.11.0") else "CPUAttentionBackend",
    "mla.triton_mla": "TritonMLABackend",
}
ORDERS = ("LBNHC", "LBHNC", "LHBNC", "BLHNC") if release_in(">=0.29") else ("NHD", "HND")


def backend_class(name):
    if name == "flashinfer":  # only its kernels are missing
        importlib.import_module("vllm.v1.attention.backends.flash_attn")
        for part in ("", ".decode", ".prefill", ".utils"):
            sys.modules.setdefault(f"flashinfer{part}", mock.MagicMock(__spec__=mock.Mock()))
    return getattr(importlib.import_module(f"vllm.v1.attention.backends.{name}"), CLASSES[name])


@dataclass
class Cache:
    backend: type
    order: str = ORDERS[0]
    num_blocks: int = 5
    block_size: int = 32
    kernel_block_size: int = 32
    heads: int = 3
    head_size: int = 64
    is_mla: bool = False
    cache_dtype: str = "auto"

    def __post_init__(self):
        self.dtype = torch.float32 if self.cache_dtype == "auto" else torch.uint8
        plain = "AttentionSpec" if release_in(">=0.35") else "FullAttentionSpec"
        self.spec = getattr(interface, "MLAAttentionSpec" if self.is_mla else plain)(
            block_size=self.block_size,
            num_kv_heads=self.heads,
            head_size=self.head_size,
            dtype=self.dtype,
        )
        self.tensor = self._standard() if release_in(">=0.29") else self._by_backend()
        self.tensor.copy_(torch.randint(256, self.tensor.shape))

    def _by_backend(self):
        utils = importlib.import_module("vllm.v1.attention.backends.utils")
        utils.set_kv_cache_layout(self.order)
        utils.get_kv_cache_layout.cache_clear()
        blocks = self.num_blocks * self.block_size // self.kernel_block_size
        shape = self.backend.get_kv_cache_shape(
            blocks, self.kernel_block_size, self.heads, self.head_size
        )
        try:
            order = self.backend.get_kv_cache_stride_order()
        except (AttributeError, NotImplementedError):
            order = range(len(shape))
        return torch.empty_permuted(shape, tuple(order), dtype=self.dtype)

    def _standard(self):
        spec = self.spec = self.backend.customize_spec(self.spec)
        layout = interface.KVCacheLayout[self.order]
        strides = interface.compute_layout_strides(spec, self.num_blocks, 2, layout)
        size = 2 * self.num_blocks * spec.page_size_bytes
        place = interface.KVCacheTensor(size, ["other", "layer"], *strides[:2])
        memory = torch.zeros(size, dtype=torch.int8)
        return interface.create_kv_cache_views(
            memory, spec, self.num_blocks, layout, place, self.kernel_block_size
        )[1]

    def configs(self):
        layer = SimpleNamespace(
            get_attn_backend=lambda: self.backend,
            num_kv_heads=self.heads,
            head_size=self.head_size,
            use_mla=self.is_mla,
        )
        if release_in(">=0.35"):
            group = interface.KVCacheGroup({"layer": self.spec}, None, self.block_size)
        else:
            group = interface.KVCacheGroupSpec(["layer"], self.spec)
        caches = interface.KVCacheConfig(self.num_blocks, [], [group])
        return {
            "vllm_config": SimpleNamespace(
                compilation_config=SimpleNamespace(static_forward_context={"layer": layer}),
                cache_config=SimpleNamespace(
                    block_size=self.block_size, cache_dtype=self.cache_dtype
                ),
            ),
            "kv_cache_config": None if release_in("==0.11.0") else caches,
        }

    def view(self, **changes):
        arguments = {"cache": self.tensor, "layer_name": "layer", **self.configs(), **changes}
        return view_kv_cache(**arguments)

    def given_to_the_kernel(self):
        """The keys and values into which the backend would have its kernel write a token."""
        impl, module = self.backend.get_impl_cls(), sys.modules[self.backend.__module__]
        module.reshape_and_cache_flash = module.triton_reshape_and_cache_flash = _stop
        torch.ops._C_cache_ops.reshape_and_cache_flash = _stop
        state = _Unset(
            attn_type="decoder",
            head_size=self.head_size,
            num_kv_heads=self.heads,
            kv_cache_dtype="auto",
            cache_dtype="auto",
            vllm_flash_attn_version=2,
            bmm1_scale=1.0,
            bmm2_scale=1.0,
        )
        token = torch.zeros(1, self.heads, self.head_size)
        try:
            if "do_kv_cache_update" in vars(impl):
                impl.do_kv_cache_update(state, _Unset(), token, token, self.tensor, None)
            else:
                metadata = _Unset(use_cascade=False, causal=True, q_data_type=token.dtype)
                impl.forward(state, _Unset(), token, token, token, self.tensor, metadata, token)
        except _Stopped as stopped:
            return stopped.args
        raise AssertionError(f"{impl.__name__} wrote nothing")


class _Unset(SimpleNamespace):
    def __getattr__(self, name):
        return None


class _Stopped(Exception):
    pass


def _stop(key, value, key_cache, value_cache, *rest):
    raise _Stopped(key_cache, value_cache)
