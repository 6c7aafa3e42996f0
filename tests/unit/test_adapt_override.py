import abc
import asyncio
import functools
import inspect
import pickle
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vllm_compat import UnsupportedError, UsageError, adapt_override


class Base(abc.ABC):  # noqa: B024
    def run(self, a, new=0, b=None, *, flag=False):
        return {"a": a, "new": new, "b": b, "flag": flag}

    @classmethod
    def make(cls, a, new=0):
        return cls, a, new

    async def fetch(self, a, new=0):
        return a, new


class Older(Base):
    @adapt_override
    def run(self, a, b=None):
        self.seen = (a, b)
        return super().run(a, b)

    @adapt_override
    @classmethod
    def make(cls, a):
        return super().make(a + 1)

    @adapt_override
    async def fetch(self, a):
        await asyncio.sleep(0)
        return await super().fetch(a)


def defining(source, **namespace):
    """The class `Mine`, from source. Python 3.10 and 3.11 wrap errors of `__set_name__`."""
    namespace |= {"adapt_override": adapt_override, "Base": namespace.get("Base", Base)}
    try:
        exec(source, namespace)
    except RuntimeError as error:
        raise error.__cause__ from None
    return namespace["Mine"]


def test_unknown_arguments_go_around_the_override():
    mine = Older()
    assert mine.run(1, 2, 3, flag=True) == {"a": 1, "new": 2, "b": 3, "flag": True}
    assert mine.seen == (1, 3)
    assert mine.run(1) == {"a": 1, "new": 0, "b": None, "flag": False}
    assert Older.make(1, new=5) == (Older, 2, 5)
    assert inspect.signature(Older.run) == inspect.signature(Base.run)
    assert pickle.loads(pickle.dumps(mine)).seen == (1, None)


def test_two_levels():
    class Oldest(Older):
        @adapt_override
        def run(self, a):
            return super().run(a * 10)

    mine = Oldest()
    assert mine.run(1, 2, 3) == {"a": 10, "new": 2, "b": 3, "flag": False}
    assert mine.seen == (10, 3)


def test_an_argument_that_this_release_lacks_is_dropped_only_at_its_default():
    class Newer(Base):
        later = None

        @adapt_override
        def run(self, a, later=None):
            return super().run(a, self.later or later)

    assert Newer().run(1, 2)["new"] == 2
    Newer.later = "on"
    with pytest.raises(UnsupportedError, match="no argument 'later'"):
        Newer().run(1)


def test_an_override_that_never_calls_super_cannot_lose_a_value():
    class Replacing(Base):
        @adapt_override(hints=["flag"])
        def run(self, a):
            return a

    assert Replacing().run(1, 0, flag=True) == 1
    with pytest.raises(UnsupportedError, match=r"passed 'new' to .*Replacing\.run"):
        Replacing().run(1, 2)


def test_renamed_and_starred():
    class Mine(Base):
        @adapt_override(renamed={"first": "a"})
        def run(self, first, *args):
            return args, super().run(first, *args)

    assert Mine().run(1, 2, flag=True) == ((2,), {"a": 1, "new": 2, "b": None, "flag": True})


def test_a_decorator_on_either_side_finds_the_arguments_in_their_positions():
    seen = []

    def watching(function):
        @functools.wraps(function)
        def watch(self, *args, **kwargs):
            seen.append((args, kwargs))
            return function(self, *args, **kwargs)

        return watch

    class Watched(Base):
        run = watching(Base.run)

    class Mine(Watched):
        @adapt_override
        @watching
        def run(self, a, b=None):
            return super().run(a, b)

    Mine().run(1, 2, 3)
    Mine().run(1, b=3)
    assert seen == [((1, 3), {}), ((1, 2, 3), {}), ((1, 3), {}), ((1,), {"b": 3})]


def test_an_override_that_fits_is_left_alone():
    def make(cls, a, new=0): ...

    mine = type("Mine", (Base,), {"make": adapt_override(classmethod(make))})
    assert mine.make.__func__ is make
    assert mine.__bases__ == (Base,)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("def run(self, probs): ...", "requires 'probs'"),
        ("def gone(self): ...", "overrides nothing"),
    ],
)
def test_what_cannot_work_fails_at_definition(method, message):
    with pytest.raises(UnsupportedError, match=message):
        defining(f"class Mine(Base):\n @adapt_override\n {method}")


def test_below_another_decorator_it_says_so():
    class Mine(Base):
        @classmethod
        @adapt_override
        def make(cls, a): ...

    with pytest.raises(UsageError, match="top decorator"):
        Mine.make(1)


def test_recursion_and_errors_leave_nothing_behind():
    class Mine(Base):
        @adapt_override
        def run(self, a):
            if a < 0:
                raise KeyError(a)
            return [self.run(0) if a else None, super().run(a)["new"]]

    mine = Mine()
    with pytest.raises(KeyError):
        mine.run(-1, 7)
    assert mine.run(1, 5) == [[None, 0], 5]


def test_one_objects_arguments_never_reach_anothers_super():
    class Mine(Base):
        @adapt_override
        def run(self, a):
            return other.plain(a), super().run(a)

        def plain(self, a):
            return super().run(a)

    other = Mine()
    others, own = Mine().run(1, 7, flag=True)
    assert others == {"a": 1, "new": 0, "b": None, "flag": False}
    assert own == {"a": 1, "new": 7, "b": None, "flag": True}


def test_threads_and_tasks_keep_their_own_arguments():
    barrier = threading.Barrier(2, timeout=10)

    class Mine(Base):
        @adapt_override
        def run(self, a):
            barrier.wait()
            results[a] = super().run(a)["new"]

    mine, results = Mine(), {}
    threads = [threading.Thread(target=mine.run, args=(n, n * 10)) for n in (1, 2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {1: 10, 2: 20}

    async def both(older):
        return await asyncio.gather(older.fetch(1, 10), older.fetch(2, new=20))

    assert asyncio.run(both(Older())) == [(1, 10), (2, 20)]


signatures = st.lists(st.sampled_from("abcde"), unique=True)


@given(signatures, signatures, st.integers(0, 5), st.integers(0, 5), st.data())
def test_forwarding_gives_what_the_base_gives(theirs, ours, called_by, forwarded_by, data):
    """For any two signatures, with any split into positional and keyword arguments."""
    base = defining(
        f"class Mine:\n def run(self, {''.join(f'{n}=None,' for n in theirs)}):\n"
        f"  return [{', '.join(theirs)}]"
    )
    forwarded = [*ours[:forwarded_by], *(f"{n}={n}" for n in ours[forwarded_by:])]
    mine = defining(
        "class Mine(Base):\n @adapt_override\n"
        f" def run(self, {''.join(f'{n}=None,' for n in ours)}):"
        f"\n  return [{', '.join(ours)}], super().run({', '.join(forwarded)})",
        Base=base,
    )
    values = {name: data.draw(st.sampled_from([None, True, name])) for name in theirs}
    args = [values[name] for name in theirs[:called_by]]
    kwargs = {name: values[name] for name in theirs[called_by:]}
    assert mine().run(*args, **kwargs) == ([values.get(n) for n in ours], list(values.values()))


def test_a_constructor_reads_vllms_positional_arguments_in_vllms_order():
    vllm = {"__name__": "vllm.made_up", "__package__": "vllm"}
    exec("class Impl:\n  def __init__(self, a, new=0, b=0): self.got = a, new, b", vllm)
    exec("def build(cls): return cls(1, 2)", vllm)

    class Mine(vllm["Impl"]):
        @adapt_override
        def __init__(self, a, b=0):
            super().__init__(a, b=b)

    assert vllm["build"](Mine).got == (1, 2, 0)
    assert Mine(1, 2).got == (1, 0, 2)
