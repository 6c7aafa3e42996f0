"""What is derived for an added release, beside what the scripts derive for a shipped one."""

import random

import pytest

from made_up import files_of
from vllm_compat._tools.index.derive.drift import swaps
from vllm_compat._tools.index.derive.steps import Sources, Step, derived_tables, still_hold
from vllm_compat._tools.index.fetch.files import extract

F = "def pick(first):\n" + "    first = max(first, len(str(first)))\n" * 6
F += "    return [each * each for each in range(first, 9) if each % 3][0]\n"
K = "class K:\n    def {}(self, {}): ...\n"
USER = "def use():\n    from vllm.{} import pick\n    return pick(1)\n"


def derived(old, new, *, has_source=True):
    sources = Sources(files_of(old), files_of(new))
    before, after = map(extract, sources)
    step = Step(
        earlier=["1.0"],
        release="2.0",
        before=before,
        after=after,
        sources=sources if has_source else None,
    )
    return derived_tables(step)


def test_an_import_in_a_function_proves_a_move_only_with_the_source():
    old = {"a.py": F, "u.py": USER.format("a")}
    new = {"a.py": "", "b.py": F.replace("9", "10"), "u.py": USER.format("b")}
    assert derived(old, new)["@proofs"] == {"vllm.a:pick": ["vllm.b:pick", "importers"]}
    assert derived(old, new, has_source=False)["@moves"] == {}


def test_a_name_that_takes_anothers_uses_is_its_successor():
    source = "class K:\n    {0} = {1}\n" + "".join(f"a{n} = K.{{0}} + {n}\n" for n in range(3))
    tables = derived({"a.py": source.format("limit", 1)}, {"a.py": source.format("most", 2)})
    assert tables["@successors"] == {"vllm.a:K.limit": ["replaced", "vllm.a:K.most", ""]}
    assert tables["@renames"] == {}


RELEASE = {"a.py": F, "k.py": K.format("m", "x"), "o.py": "def other(y): ...\n"}
MOVED = {**RELEASE, "a.py": "", "b.py": F}
REMOVED = {**RELEASE, "a.py": "", "k.py": "class K: ...\n"}
CHANGES = {
    "a body": (MOVED, {"o.py": "def other(y):\n    return y\n"}, True),
    "a new function": (MOVED, {"n.py": "def novel(): ...\n"}, True),
    "a new parameter": (RELEASE, {"o.py": "def other(y, z): ...\n"}, True),
    "a function goes": (MOVED, {"o.py": ""}, False),
    "a module goes": (MOVED, {"o.py": None}, False),
    "a parameter goes": (RELEASE, {"k.py": K.format("m", "_x")}, False),
    "a move is undone": (MOVED, {"a.py": F}, False),
    "what moved is edited": (MOVED, {"b.py": F.replace("9", "10")}, False),
    "what went arrives elsewhere": (REMOVED, {"n.py": F}, False),
    "it arrives under another name": (REMOVED, {"n.py": F.replace("pick", "take")}, False),
    "a class that lost a member gains one": (REMOVED, {"k.py": K.format("_m", "x")}, False),
}


@pytest.mark.parametrize(("tree", "edits", "holds"), CHANGES.values(), ids=CHANGES)
def test_the_tables_are_kept_only_if_they_would_be_the_same(tree, edits, holds):
    edited = {name: text for name, text in {**tree, **edits}.items() if text is not None}
    earlier, now = extract(files_of(tree)), extract(files_of(edited))
    both = ((name, earlier.get(name, {}), now.get(name, {})) for name in {*earlier, *now})
    kept = derived(RELEASE, tree)
    assert still_hold(kept, [each for each in both if each[1] != each[2]]) is holds
    assert not holds or derived(RELEASE, edited) == kept


@pytest.mark.parametrize("seed", range(20))
def test_leaving_out_the_middle_of_shared_code_changes_no_swap(seed, monkeypatch):
    rng = random.Random(seed)
    words = ["old", "new", "alpha", "beta", "+"]
    pieces = ["def " + " ".join(rng.choices(words, k=rng.choice([2, 20, 120]))) for _ in range(12)]
    edited = [each.replace("old", "new") if rng.random() < 0.5 else each for each in pieces]
    edited = [*rng.sample(edited, 11), rng.choice(pieces)]
    sides = [{"vllm/a.py": "\n".join(each).encode()} for each in (pieces, edited)]
    quick = swaps.find_swaps(*sides, words)
    monkeypatch.setattr(swaps, "_edges", lambda piece: [])
    assert quick == swaps.find_swaps(*sides, words)
