"""Lookups in the prefix cache and the counts of its hits, inside vLLM's real scheduler."""

import dataclasses
import inspect
import types

import pytest
from vllm import SamplingParams
from vllm.config import KVTransferConfig
from vllm.distributed.kv_transfer.kv_connector.v1.base import KVConnectorMetadata
from vllm.v1 import kv_cache_interface
from vllm.v1.core import single_type_kv_cache_manager as managers
from vllm.v1.core.kv_cache_coordinator import HybridKVCacheCoordinator

import vllm_compat
from support.comparison import compares
from support.engine import greedy, tokens
from support.first_use import first_use
from support.kinds import eagle
from support.models import prompts
from support.releases import release_in
from support.simulation import continuation, engine_core, simulate
from support.unknown import add_unknown_field, refuses_unknown
from vllm_compat import (
    CacheHit,
    CacheQuery,
    HybridKVConnectorBase,
    PatchSet,
    UnsupportedError,
    UsageError,
    cache_lookup_override,
    find_group_cache_hit,
    find_longest_cache_hit,
    get_computed_blocks,
    record_prefix_cache_stats,
)

PROMPT = prompts()[0] + prompts()[1][:25]  # four blocks and a part of one


def ask(llm, prompt=PROMPT, params=None):
    [output] = llm.generate({"prompt_token_ids": prompt}, params or greedy(2), use_tqdm=False)
    return output


def waiting_request(llm, prompt=PROMPT, params=None):
    """The scheduler's own record of a request that it hasn't looked at."""
    scheduler, caught = engine_core(llm).scheduler, []
    scheduler.add_request = caught.append
    name = f"waiting-{len(llm.llm_engine.output_processor.request_states)}"
    llm.llm_engine.add_request(name, {"prompt_token_ids": prompt}, params or greedy(2))
    del scheduler.add_request
    llm.llm_engine.abort_request([name])
    return caught[0]


def warm_engine(tmp_path, **settings):
    llm, _ = simulate(tmp_path, **settings, num_gpu_blocks_override=40, disable_log_stats=False)
    ask(llm)
    return llm, engine_core(llm).scheduler.kv_cache_manager


def by_vllm(manager, request):
    """Its result and its statistics, as its scheduler gets them."""
    found = manager.get_computed_blocks(request)
    if release_in(">=0.27"):
        manager.record_prefix_cache_stats(request, found[1])
    return found, manager.make_prefix_cache_stats()


def case(feature, settings, num_hits):
    marks = compares("prefix_lookup", feature)
    return pytest.param(settings, num_hits, marks=marks, id=feature)


@pytest.mark.parametrize(
    ("settings", "num_hits"),
    [
        case("full attention", dict, {64}),
        case("sliding-window attention", lambda: {"layers": ("full", "window")}, {64}),
        case("speculative decoding", eagle, {48, 64}),  # most releases drop the last block
    ],
)
def test_each_lookup_finds_what_vllms_does(tmp_path, settings, num_hits):
    llm, manager = warm_engine(tmp_path, **settings())
    untouched = manager.make_prefix_cache_stats()
    request = waiting_request(llm)
    unread = waiting_request(llm, params=SamplingParams(prompt_logprobs=1, detokenize=False))
    for each, hits in ((request, num_hits), (unread, {0})):
        theirs, stats = by_vllm(manager, each)
        ours = get_computed_blocks(manager, each)
        assert (ours[: len(theirs)], ours.shared_prefix_boundary) == (theirs, 0)
        assert ours.num_tokens in hits
        assert manager.make_prefix_cache_stats() == untouched
        record_prefix_cache_stats(manager, each, ours.num_tokens)
        assert manager.make_prefix_cache_stats() == stats

    whole_blocks = waiting_request(llm, PROMPT[:64])
    assert get_computed_blocks(manager, whole_blocks, 99) == get_computed_blocks(
        manager, whole_blocks
    )

    coordinator = manager.coordinator
    for bound in (0, 47, 48, 69):
        blocks, num_tokens, *_ = coordinator.find_longest_cache_hit(request.block_hashes, bound)
        hit = find_longest_cache_hit(coordinator, request.block_hashes, bound)
        assert hit[:2] == (blocks, num_tokens)
        bounded = get_computed_blocks(manager, request, bound)
        assert (list(map(list, bounded.blocks.blocks)), bounded.num_tokens) == (
            list(blocks),
            num_tokens,
        )

    for number, single in enumerate(coordinator.single_type_managers):
        query = query_for(manager, request, number, drop_eagle_block=drops_a_block(llm))
        assert find_group_cache_hit(type(single), query) == CacheHit((blocks[number],), num_tokens)


def drops_a_block(llm):
    return llm.llm_engine.vllm_config.speculative_config is not None and release_in("<0.33")


def query_for(manager, request, number=0, **fields):
    return CacheQuery.for_group(
        manager.kv_cache_config.kv_cache_groups[number],
        block_hashes=request.block_hashes,
        max_length=request.num_tokens - 1,
        kv_cache_group_ids=[number],
        block_pool=manager.block_pool,
        **fields,
    )


class WholePool:
    """A pool that has every block, under the hash that was asked for."""

    def __init__(self, hash_block_size):
        if release_in(">=0.12"):
            self.hash_block_size = hash_block_size

    def get_cached_block(self, block_hash, group_ids):
        return [block_hash]


@compares("prefix_lookup", "context parallelism")
def test_wider_blocks_and_what_a_release_cannot_find(tmp_path):
    llm, manager = warm_engine(tmp_path)
    query = query_for(manager, waiting_request(llm))

    class Passing(managers.FullAttentionManager):
        @cache_lookup_override
        @classmethod
        def find_longest_cache_hit(cls, query):
            assert query.block_hashes is hashes
            hit = find_group_cache_hit(super(), query)
            return hit._replace(num_tokens=hit.num_tokens - query.max_length % 2)

    def find(**changes):
        return find_group_cache_hit(Passing, dataclasses.replace(query, **changes))

    hashes = query.block_hashes
    split = find(max_length=68, dcp_world_size=2, block_pool=WholePool(32))
    assert split == CacheHit((hashes[:2],), 64)
    if release_in(">=0.12"):
        narrow = find(max_length=30, block_pool=WholePool(8))
        assert narrow.num_tokens == 16
        assert narrow.blocks[0][0].endswith(hashes[1])
    if release_in(">=0.12,<0.35"):
        size = 32 if release_in("<0.26") else 16
        prefilled = find(max_length=48, pcp_world_size=2, block_pool=WholePool(size))
        assert prefilled == CacheHit((hashes[: 48 // size],), 48 // size * size)
    for changes, message, releases in (
        ({"max_length": 69}, "can't end after 63 tokens", "<0.26"),
        ({"alignment_tokens": 8, "block_pool": WholePool(8)}, "can't end after 8", "<0.26"),
        ({"alignment_tokens": 32}, "alignment_tokens", "<0.12"),
        ({"drop_eagle_block": True}, "drop_eagle_block", ">=0.35"),
    ):
        if release_in(releases):
            with pytest.raises(UnsupportedError, match=message):
                find(**{"max_length": 68, **changes})
        else:
            assert find(**{"max_length": 68, **changes}).num_tokens > 0


def test_the_scheduler_honours_an_override_of_each_lookup(tmp_path):
    llm, manager = warm_engine(tmp_path)
    coordinator = manager.coordinator
    [single] = coordinator.single_type_managers

    class Single(type(single)):
        @cache_lookup_override
        @classmethod
        def find_longest_cache_hit(cls, query):
            return find_group_cache_hit(super(), dataclasses.replace(query, max_length=48))

    class Coordinator(type(coordinator)):
        @cache_lookup_override
        def find_longest_cache_hit(self, block_hashes, max_cache_hit_length, num_request_tokens):
            return find_longest_cache_hit(super(), block_hashes, 32, num_request_tokens)

    class Manager(type(manager)):
        @cache_lookup_override
        def get_computed_blocks(self, request, max_cache_hit_length):
            return get_computed_blocks(super(), request, 16)

    make_stats, counted = manager.make_prefix_cache_stats, []
    manager.make_prefix_cache_stats = lambda: counted.append(make_stats()) or counted[-1]
    for target, cls, num_hits in (
        (single, Single, 48),
        (coordinator, Coordinator, 32),
        (manager, Manager, 16),
    ):
        name = "get_computed_blocks" if cls is Manager else "find_longest_cache_hit"
        signature = inspect.signature(getattr(target, name))
        counted.clear()
        target.__class__ = cls
        assert inspect.signature(getattr(target, name)).parameters.keys() == (
            signature.parameters.keys()
        )
        output = ask(llm)
        target.__class__ = cls.__base__
        assert (output.num_cached_tokens, tokens([output])) == (num_hits, [continuation(PROMPT, 2)])
        assert [(each.queries, each.hits) for each in counted if each.requests] == [(70, num_hits)]


class PerGroup(HybridKVConnectorBase):
    """For such a connector the scheduler looks a hybrid model's groups up one by one."""

    supports_divergent_local_hybrid_hits = True

    def get_num_new_matched_tokens(self, request, num_computed_tokens):
        return 0, False

    def build_connector_meta(self, scheduler_output):
        return KVConnectorMetadata()

    def request_finished_all_groups(self, request, block_ids):
        return False, None

    def nothing(self, *args, **kwargs): ...

    start_load_kv = wait_for_layer_load = save_kv_layer = wait_for_save = nothing
    update_state_after_alloc = nothing


@pytest.mark.parametrize("level", ["manager", "coordinator"])
def test_a_connector_leads_no_lookup_around_an_override(tmp_path, level):
    if release_in("<0.24"):  # there is no other way
        assert not hasattr(HybridKVCacheCoordinator, "find_longest_cache_hit_per_group")
        return
    transfer = KVTransferConfig(
        kv_connector="PerGroup", kv_connector_module_path=__name__, kv_role="kv_both"
    )
    llm, manager = warm_engine(
        tmp_path,
        worker="test_cached_tokens.Trusting",
        model="hybrid",
        layers=("full", "states"),
        kv_transfer_config=transfer,
        disable_hybrid_kv_cache_manager=False,
    )
    assert ask(llm).num_cached_tokens > 0

    class Coordinator(HybridKVCacheCoordinator):
        @cache_lookup_override
        def find_longest_cache_hit(self, block_hashes, max_cache_hit_length, num_request_tokens):
            return find_longest_cache_hit(super(), block_hashes, 0, num_request_tokens)

    class Manager(type(manager)):
        @cache_lookup_override
        def get_computed_blocks(self, request, max_cache_hit_length):
            return get_computed_blocks(super(), request, 0)

    if level == "manager":
        manager.__class__ = Manager
    else:
        manager.coordinator.__class__ = Coordinator
    if level == "manager" and release_in("<0.27"):
        with pytest.raises(UnsupportedError, match=r"never calls Manager\.get_computed_blocks"):
            ask(llm)
    else:
        assert ask(llm).num_cached_tokens == 0


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=refuses_unknown("prefix_lookup", name, releases=releases))
        for name, releases in [("KVCacheGroupSpec", "<0.35"), ("KVCacheGroup", ">=0.35")]
    ],
)
def test_an_unknown_field_of_a_group_is_refused(name):
    cls = getattr(kv_cache_interface, name)
    group = cls(["a"], None) if release_in("<0.35") else cls({}, None, 16)
    add_unknown_field(cls)
    CacheQuery.for_group(
        group, block_hashes=[], max_length=0, kv_cache_group_ids=[], block_pool=None
    )


def test_an_override_may_be_a_patch(tmp_path):
    llm, manager = warm_engine(tmp_path)
    original = types.SimpleNamespace(
        find_longest_cache_hit=manager.coordinator.find_longest_cache_hit
    )
    patches, cls = PatchSet("test"), type(manager.coordinator)

    @patches.replace(f"{cls.__module__}:{cls.__name__}.find_longest_cache_hit", reason="a bound")
    @cache_lookup_override
    def find_longest_cache_hit(self, block_hashes, max_cache_hit_length, num_request_tokens):
        return vllm_compat.find_longest_cache_hit(original, block_hashes, 0)

    patches.apply()
    assert ask(llm).num_cached_tokens == 0


def test_an_override_with_another_signature_is_told_the_right_one():
    def find_longest_cache_hit(cls, block_hashes, max_length): ...

    with pytest.raises(UsageError, match=r"takes \(cls, query\)"):
        cache_lookup_override(classmethod(find_longest_cache_hit))
    with pytest.raises(UsageError, match="not ask"):
        cache_lookup_override(ask)


@first_use
def look_up_no_blocks(core):
    find_longest_cache_hit(core.scheduler.kv_cache_manager.coordinator, [], 0)
