# check: >=0.11
# breaks: >=0.29
from vllm.v1.kv_cache_interface import KVCacheTensor

from vllm_compat import adapt_call

make = adapt_call(KVCacheTensor)
make(size=1, shared_by=["layer"])
