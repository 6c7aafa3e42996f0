"""Look up a prefix in one kind of KV cache group."""

from typing import Any

from ..._bridges.resolving import resolve
from ..._core.errors import UnsupportedError, UsageError
from ..._core.signatures import lacking
from ..._core.version import installed_label
from ..common.declaration import no_known_shape
from .prefix_installed import parameters, returns_more
from .prefix_query import CacheQuery
from .prefix_results import CacheHit
from .specs import GROUP_MANAGER, PREFIX_LOOKUP

_WIDER_HASHES = "vllm.v1.core.kv_cache_utils:BlockHashListWithBlockSize"


def find_group_cache_hit(manager_cls: Any, query: CacheQuery) -> CacheHit:
    """Look up what a single-type manager, such as `FullAttentionManager`, finds for its groups.

    Use it in a coordinator of your own, in place of the manager's `find_longest_cache_hit`. Its
    arguments changed in 0.12, 0.23 and 0.35, and before 0.26 it gives the blocks with no length.

        from vllm.v1.core.single_type_kv_cache_manager import FullAttentionManager

        hit = find_group_cache_hit(FullAttentionManager, query)
    """
    found = manager_cls.find_longest_cache_hit(**_arguments(query))
    if returns_more():
        return CacheHit(*found)
    return CacheHit(found, len(found[0]) * query.tokens_per_block)


def _arguments(query: CacheQuery) -> dict[str, Any]:
    taken = parameters(GROUP_MANAGER, "find_longest_cache_hit").names
    arguments = {
        "block_hashes": query.block_hashes if returns_more() else _hash_for_each_block(query),
        "max_length": query.max_length,
        "kv_cache_group_ids": query.kv_cache_group_ids,
        "block_pool": query.block_pool,
    }
    if PREFIX_LOOKUP.found() == "configs":
        arguments["block_size"] = query.block_size
        arguments["manager_config"] = query.group_config
        arguments["num_request_tokens"] = query.num_request_tokens
    elif query.block_size == query.group_config.block_size:
        arguments["kv_cache_spec"] = query.group_config
    else:
        raise UsageError(f"The group's blocks aren't of {query.block_size} tokens.")

    eagle = "use_eagle" if "use_eagle" in taken else "drop_eagle_block"
    for name, value, neutral in (
        (eagle, query.drop_eagle_block, False),
        ("alignment_tokens", _alignment(query), query.tokens_per_block),
        ("dcp_world_size", query.dcp_world_size, 1),
        ("pcp_world_size", query.pcp_world_size, 1),
    ):
        if name in taken:
            arguments[name] = value
        elif value != neutral:
            raise lacking("find_longest_cache_hit", name, None)
    return arguments


def _alignment(query: CacheQuery) -> int:
    alignment = query.alignment_tokens or query.tokens_per_block
    if alignment < query.block_size and not returns_more():
        raise _inside_a_block(alignment, query)
    return alignment


def _hash_for_each_block(query: CacheQuery) -> Any:
    """Before 0.26 this is the caller's job."""
    hashed = getattr(query.block_pool, "hash_block_size", query.tokens_per_block)
    if hashed == query.tokens_per_block:
        return query.block_hashes
    return resolve(_WIDER_HASHES)(query.block_hashes, hashed, query.tokens_per_block)


def query_from(arguments: dict[str, Any]) -> CacheQuery:
    """The query in the arguments that vLLM passes, by their names."""
    fields = dict(arguments)
    if "use_eagle" in fields:
        fields["drop_eagle_block"] = fields.pop("use_eagle")
    if "kv_cache_spec" in fields:
        fields["group_config"] = fields.pop("kv_cache_spec")
        fields["block_size"] = fields["group_config"].block_size
    else:
        fields["group_config"] = fields.pop("manager_config")
    # vLLM's view for wider blocks holds the request's own list.
    hashes = fields["block_hashes"]
    fields["block_hashes"] = getattr(hashes, "block_hashes", hashes)
    if unknown := sorted(fields.keys() - CacheQuery.__annotations__.keys()):
        raise no_known_shape(f"find_longest_cache_hit, which is given {', '.join(unknown)},")
    return CacheQuery(**fields)


def result_from(hit: CacheHit, query: CacheQuery) -> Any:
    """What vLLM expects of a single-type manager that found this hit."""
    if returns_more():
        return hit.blocks, hit.num_tokens
    if hit.num_tokens != len(hit.blocks[0]) * query.tokens_per_block:
        raise _inside_a_block(hit.num_tokens, query)
    return hit.blocks


def _inside_a_block(num_tokens: int, query: CacheQuery) -> UnsupportedError:
    return UnsupportedError(
        f"A hit is all of its blocks, of {query.tokens_per_block} tokens each, in "
        f"{installed_label()}. It can't end after {num_tokens} tokens before 0.26."
    )
