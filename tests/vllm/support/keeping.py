"""A connector that keeps a finished prompt's first blocks in memory, for one process."""

from vllm_compat import KVConnectorBase

from .connectors import Metadata, Notes

BLOCKS, TOKENS = 2, 32
CACHES, KEPT = {}, {}


class Keeping(Notes, KVConnectorBase):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.loads = {}

    def register_kv_caches(self, kv_caches):
        CACHES.update(kv_caches)

    def request_finished(self, request, block_ids):
        KEPT[start_of(request)] = {name: c[:, block_ids[:BLOCKS]] for name, c in CACHES.items()}
        for cache in CACHES.values():
            cache.zero_()  # so that only a load can bring them back
        return False, None

    def get_num_new_matched_tokens(self, request, num_computed_tokens):
        return TOKENS if start_of(request) in KEPT else 0, False

    def update_state_after_alloc(self, request, blocks, num_external_tokens):
        if num_external_tokens:
            self.loads[start_of(request)] = blocks.get_block_ids()[0][:BLOCKS]

    def build_connector_meta(self, scheduler_output):
        loads, self.loads = self.loads, {}
        return Metadata(0, loads)

    def start_load_kv(self, forward_context, **kwargs):
        for start, block_ids in self._get_connector_metadata().loads.items():
            for name, cache in CACHES.items():
                cache[:, block_ids] = KEPT[start][name]


def start_of(request):
    return tuple(request.prompt_token_ids[:TOKENS])
