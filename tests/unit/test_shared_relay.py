"""The relay of a shim's base class, which serves every level of a hierarchy."""

import pytest

from vllm_compat import UnsupportedError
from vllm_compat._bridges.relay.dispatch import Relay


class Upstream:
    def run(self, size, new=0):
        return size, new


RUN = Relay(
    Upstream,
    "run",
    is_shared=True,
    subject="Shim.run",
    order=("size", "new", "width", "is_eager"),
    emulated={"width": lambda arguments: arguments["size"] * 2},
    assumed={"is_eager": False},
)


class Shim(Upstream):
    def __init_subclass__(cls):
        cls.run = RUN.wrap(cls.run, below=Shim, parent=super(cls, cls).run).adapted

    def run(self, *args, **kwargs):
        return super().run(**RUN.collect(self, args, kwargs))


class Older(Shim):
    def run(self, size):
        return super().run(size)


class Newer(Shim):
    def run(self, size, width, is_eager):
        self.seen = width, is_eager
        return super().run(size, width=width, is_eager=is_eager)


def test_an_override_gets_the_values_in_effect():
    newer = Newer()
    assert newer.run(3, 7) == (3, 7)
    assert newer.seen == (6, False)


@pytest.mark.parametrize("cls", [Shim, Older, Newer])
@pytest.mark.parametrize(("name", "in_effect", "other"), [("width", 6, 5), ("is_eager", False, 1)])
def test_an_emulated_argument_is_dropped_only_at_its_value_in_effect(cls, name, in_effect, other):
    assert cls().run(3, **{name: in_effect}) == cls().run(3, **{name: None}) == (3, 0)
    with pytest.raises(UnsupportedError, match=f"no argument '{name}'"):
        cls().run(3, **{name: other})


def test_an_override_that_never_calls_super_cannot_lose_an_emulated_argument():
    class Replacing(Shim):
        def run(self, size):
            return size

    assert Replacing().run(3, width=6) == 3
    with pytest.raises(UnsupportedError, match="passed 'width'"):
        Replacing().run(3, width=5)


def test_arguments_are_carried_through_each_level():
    class Oldest(Older):
        def run(self, size):
            return super().run(size + 1)

    assert Oldest().run(3, 7) == (4, 7)


@pytest.mark.parametrize("level", [Shim, Older])
def test_one_objects_arguments_never_reach_another_object(level):
    class Mine(Older):
        def run(self, size):
            return level.run(other, size), super().run(size)

    other = Mine()
    assert Mine().run(3, 7) == ((3, 0), (3, 7))
