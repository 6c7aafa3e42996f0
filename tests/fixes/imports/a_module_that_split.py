# check: >=0.11
# breaks: >=0.14
import vllm.attention.backends.abstract as abstract

assert abstract.AttentionType.DECODER == "decoder"
assert hasattr(abstract.AttentionBackend, "get_impl_cls")
