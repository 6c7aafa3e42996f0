# check: >=0.11
# breaks: >=0.14
from vllm_compat import resolve
abstract = resolve("vllm.attention.backends.abstract")

assert abstract.AttentionType.DECODER == "decoder"
assert hasattr(abstract.AttentionBackend, "get_impl_cls")
