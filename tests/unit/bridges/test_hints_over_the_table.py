"""An author's hint replaces all that the table says of its argument."""

import pytest

from vllm_compat._bridges.bridge import Bridge, Dropped

TAKEN = frozenset({"config", "new", "other"})
TABLES = {
    "needless": Bridge(needless=frozenset("x"), suppliable=frozenset("x")),
    "neutral": Bridge(neutral={"x": 1}, suppliable=frozenset("x")),
    "derived": Bridge(derived={"x": "config"}, suppliable=frozenset("x")),
    "renamed": Bridge(spellings={"x": "new"}),
}
VALUES = (None, 0, 1, 2)


def dropped_values(bridge, **defaults):
    return [v for v in VALUES if bridge.can_drop("x", {"x": v, "config": 2}, defaults)]


@pytest.mark.parametrize(
    ("table", "dropped"),
    [("needless", list(VALUES)), ("neutral", [1]), ("derived", [2]), ("renamed", [])],
)
def test_a_hint_on_another_argument_leaves_the_table_alone(table, dropped):
    bridge = TABLES[table].with_hints(TAKEN, needless="y", neutral={"z": 0})
    assert dropped_values(bridge) == dropped
    assert bridge.has_stand_in("x") == bool(dropped)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    ("hint", "dropped", "spelling"),
    [
        ({"needless": "x"}, list(VALUES), "x"),
        ({"neutral": {"x": 0}}, [0], "x"),
        ({"renamed": {"other": "x"}}, [], "other"),
        ({"assumed": {"x": 0}, "needless": "x"}, [None, 0], "x"),
        ({"emulated": {"x": lambda arguments: arguments["config"] - 2}}, [None, 0], "x"),
    ],
)
def test_the_hint_alone_decides(table, hint, dropped, spelling):
    bridge = TABLES[table].with_hints(TAKEN, **hint)
    assert (dropped_values(bridge), bridge.spell("x")) == (dropped, spelling)
    assert not bridge.has_stand_in("x")
    assert not bridge.suppliable


def test_a_default_asks_for_nothing_unless_another_value_is_in_effect():
    assert dropped_values(TABLES["neutral"], x=2) == [1, 2]
    assert dropped_values(Bridge().with_hints(TAKEN, assumed={"x": 0}), x=2) == [None, 0]


def test_nothing_is_assumed_of_an_argument_that_the_release_takes():
    assert Bridge().with_hints(TAKEN, assumed={"new": 0}).when_dropped("new") is Dropped.NEVER
