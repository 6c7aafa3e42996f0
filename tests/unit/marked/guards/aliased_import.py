# require_vllm guards the import, under whatever name it was imported.
# run: check . --vllm 0.11.0
"""The library's functions are imported under other names."""
from vllm_compat import require_vllm as need


def address():
    need(">=0.11.1")
    from vllm.utils.network_utils import get_ip
    return get_ip()
