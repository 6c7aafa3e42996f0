"""The backend relies on the default of accept_output_buffer: it fills no buffer."""

from vllm_compat.moves import AttentionBackend, AttentionImpl


class EchoImpl(AttentionImpl):
    def __init__(self, *args, **kwargs):
        pass

    def forward(self, layer, query, key, value, kv_cache, attn_metadata, output=None, **scales):
        return query + 1


class EchoBackend(AttentionBackend):
    get_name = staticmethod(lambda: "CUSTOM")
    get_builder_cls = staticmethod(lambda: None)

    @staticmethod
    def get_impl_cls():
        return EchoImpl

    @staticmethod
    def get_kv_cache_shape(num_blocks, block_size, num_kv_heads, head_size, cache_dtype_str="auto"):
        return (2, num_blocks, block_size, num_kv_heads, head_size)
