"""Connectors that note their calls, and a simulated worker that drives them."""

from dataclasses import dataclass, field

from vllm.config import KVTransferConfig
from vllm.distributed.kv_transfer.kv_connector.v1.base import (
    KVConnectorBase_V1,
    KVConnectorMetadata,
)
from vllm.forward_context import set_forward_context

from vllm_compat import HybridKVConnectorBase, KVConnectorBase, KVConnectorDriver

from .releases import release_in
from .simulation import SimulatedWorker, simulate

CALLS = []
"""Each hook's name with what it got, for an engine in this process."""
MEMORY = {}
"""The simulated worker's cache."""


def transfer_config(name, **options):
    return KVTransferConfig(
        kv_connector=name, kv_connector_module_path=__name__, kv_role="kv_both", **options
    )


def connect(folder, name, options=None, **settings):
    config = transfer_config(name, **options or {})
    settings.update(kv_transfer_config=config, distributed_executor_backend="uni")
    return simulate(folder, f"{__name__}.ConnectedWorker", **settings)[0]


def calls_of(hook):
    return [facts for name, *facts in CALLS if name == hook]


class ConnectedWorker(SimulatedWorker):
    def initialize_from_config(self, kv_cache_config):
        super().initialize_from_config(kv_cache_config)
        self.memory = MEMORY
        self.driver = KVConnectorDriver(
            vllm_config=self.vllm_config, kv_cache_config=kv_cache_config
        )
        self.driver.register(kv_caches={"own layer": "its cache"})

    def get_kv_connector_handshake_metadata(self):
        return self.driver.handshake_metadata()

    def execute_model(self, scheduler_output):
        requests, contexts = self.tracker.update(scheduler_output=scheduler_output), []
        with self.driver.step(scheduler_output=scheduler_output) as step:
            if requests:
                with set_forward_context({}, self.vllm_config), self.driver.forward():
                    CALLS.append(("model",))
                    contexts = [self.run(request) for request in requests]
        output = self.output(requests, contexts)
        output.kv_connector_output = step.output
        return self.finish_step(output=output)

    def shutdown(self):
        KVConnectorDriver.shutdown()


@dataclass
class Metadata(KVConnectorMetadata):
    step: int
    loads: dict = field(default_factory=dict)


class Notes:
    """The hooks that every release has."""

    num_steps = 0
    requires_kv_delivery = False  # or from 0.27, vLLM can preempt a request for ever in this cache

    def get_num_new_matched_tokens(self, request, num_computed_tokens):
        CALLS.append(("match", request.num_prompt_tokens, num_computed_tokens))
        return 0, False

    def update_state_after_alloc(self, request, blocks, num_external_tokens):
        CALLS.append(("allocated", request.num_prompt_tokens, blocks.get_block_ids()))

    def build_connector_meta(self, scheduler_output):
        self.num_steps += 1
        return Metadata(self.num_steps)

    def request_finished(self, request, block_ids):
        CALLS.append(("finished", request.num_prompt_tokens, block_ids))
        return False, None

    def register_kv_caches(self, kv_caches):
        CALLS.append(("register", kv_caches))

    def start_load_kv(self, forward_context, **kwargs):
        CALLS.append(("load", self._get_connector_metadata().step))

    def wait_for_layer_load(self, layer_name):
        CALLS.append(("wait_for_layer", layer_name))

    def save_kv_layer(self, layer_name, kv_layer, attn_metadata, **kwargs):
        CALLS.append(("save_layer", layer_name, kv_layer))

    def wait_for_save(self):
        CALLS.append(("wait_for_save", self._get_connector_metadata().step))

    def get_finished(self, finished_req_ids):
        CALLS.append(("get_finished", len(finished_req_ids)))
        return None, None

    def shutdown(self):
        CALLS.append(("shutdown", self.role.name))


class LateNotes:
    def on_new_request(self, request):
        super().on_new_request(request)
        CALLS.append(("new", request.num_prompt_tokens))

    def on_kv_cache_ready(self):
        super().on_kv_cache_ready()
        CALLS.append(("ready",))

    def handle_preemptions(self, kv_connector_metadata):
        super().handle_preemptions(kv_connector_metadata)
        CALLS.append(("preemptions", kv_connector_metadata.step))

    def finish_forward(self):
        super().finish_forward()
        CALLS.append(("finish_forward", self._get_connector_metadata().step))


class Plain(Notes, KVConnectorBase_V1):
    """On vLLM's own base class."""


class Shimmed(LateNotes, Notes, KVConnectorBase):
    def __init__(self, vllm_config, role):
        """As written for 0.11.0."""
        super().__init__(vllm_config, role)
        CALLS.append(("config", self._kv_cache_config))


class Hybrid(LateNotes, Notes, HybridKVConnectorBase):
    def __init__(self, vllm_config, role, kv_cache_config):
        super().__init__(vllm_config, role, kv_cache_config)

    def request_finished_all_groups(self, request, block_ids):
        CALLS.append(("groups", block_ids))
        return self.request_finished(request, block_ids[0])


class Remote(Notes, KVConnectorBase):
    """Has the first block of every prompt. It loads between steps, and frees blocks late."""

    is_async = True
    optional_hooks = ("get_handshake_metadata", "set_xfer_handshake_metadata")

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.seen, self.loads, self.loaded = set(), {}, set()

    def get_handshake_metadata(self):
        return "address"

    def set_xfer_handshake_metadata(self, metadata):
        CALLS.append(("handshake", metadata))

    def get_num_new_matched_tokens(self, request, num_computed_tokens):
        if num_computed_tokens or request.request_id in self.seen:
            return 0, False
        return 16, self.is_async

    def update_state_after_alloc(self, request, blocks, num_external_tokens):
        self.seen.add(request.request_id)
        if num_external_tokens:
            first_block = blocks.get_block_ids()[0][0]
            self.loads[request.request_id] = first_block, request.prompt_token_ids[:16]

    def build_connector_meta(self, scheduler_output):
        loads, self.loads = self.loads, {}
        return Metadata(0, loads)

    def request_finished(self, request, block_ids):
        return self.is_async, None

    def update_connector_output(self, connector_output):
        CALLS.append(("output", connector_output))

    def start_load_kv(self, forward_context):
        for req_id, (block, tokens) in self._get_connector_metadata().loads.items():
            MEMORY.update({("full", block, at): token for at, token in enumerate(tokens)})
            self.loaded.add(req_id)

    def get_finished(self, finished_req_ids):
        loaded, self.loaded = self.loaded, set()
        return (set(finished_req_ids), loaded) if self.is_async else (None, None)


class Failing(Remote):
    """Fills the block with zeros within the step, and reports that."""

    is_async = False
    failed = frozenset()

    def start_load_kv(self, forward_context):
        self.failed = {block for block, _ in self._get_connector_metadata().loads.values()}
        MEMORY.update({("full", block, at): 0 for block in self.failed for at in range(16)})

    def get_block_ids_with_load_errors(self):
        return set(self.failed)


def recomputing():
    return {"kv_load_failure_policy": "recompute"} if release_in(">=0.13") else {}
