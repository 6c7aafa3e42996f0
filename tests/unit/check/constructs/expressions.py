import vllm.utils as u
from vllm.config import CacheConfig

async def everywhere(cache: CacheConfig, default=u.default, *, keyword=u.keyword_default):
    f"{u.formatted}"
    await u.awaited
    yield u.yielded
    -u.negated
    1 + u.added
    1 < u.compared
    [*u.starred]
    (1, 2, 3, 4, 5, 6, 7, 8, u.ninth)
    {u.in_a_set}
    {u.key: 1}
    {1: u.value}
    {**u.unpacked}
    table[u.index]
    table[u.lower : u.upper : u.step]
    table[u.stored_key] = 1
    u.stored_owner[0] = 1
    call(u.argument)
    call(keyword=u.keyword)
    call(*u.arguments, **u.keywords)
    lambda: u.in_a_lambda
    (name := u.in_a_walrus)
    total += u.augmented
    typed: int = u.annotated
    assert u.asserted
    del table[u.deleted]
    (u
        .on_a_later_line)
    # No finding: it is another `cache`.
    lambda cache: cache.swap_space
    raise u.raised

@u.decorator
@u.called_decorator()
class Mine(u.Base[int]):
    attribute = u.in_a_class
