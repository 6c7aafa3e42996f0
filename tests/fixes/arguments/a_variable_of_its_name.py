# check: >=0.11 --unsafe-fixes
# breaks: >=0.21
import types

from vllm.distributed.kv_transfer.kv_connector.v1.base import KVConnectorBase_V1

from vllm_compat import get_field, vllm_version_matches


def start(connector, vllm_config, kv_cache_config):
    KVConnectorBase_V1.__init__(connector, vllm_config, role=None)


connector = types.SimpleNamespace()
start(connector, types.SimpleNamespace(kv_transfer_config=1), "the caches")
assert connector._role is None
