"""What is derived for an added release, beside what the scripts derive for a shipped one."""

import random
import re
from collections import Counter

from made_up import files_of
from vllm_compat._tools.index.derive.drift.swaps import Swap, find_swaps
from vllm_compat._tools.index.derive.steps import Sources, Step, derived_tables
from vllm_compat._tools.index.fetch.files import extract

F = "def pick(first):\n" + "    first = max(first, len(str(first)))\n" * 6
F += "    return [each * each for each in range(first, 9) if each % 3][0]\n"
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


def settings_in(files):
    """Of every word of every file, with no shortcut."""
    found = Counter()
    for source in files.values():
        words = re.findall(r"\w+|\+", source.decode())
        for at, word in enumerate(words):
            window = words[max(0, at - 3) : at + 4]
            found[word, tuple("" if each == word else each for each in window)] += 1
    return found


def plain_swaps(before, after, words):
    was, now = settings_in(before), settings_in(after)

    def of(word, uses):
        return Counter({setting: n for (each, setting), n in uses.items() if each == word})

    growth = {word: of(word, now).total() - of(word, was).total() for word in sorted(words)}
    gains = {word: of(word, now - was) for word, n in growth.items() if n > 0}
    for word in (word for word, n in growth.items() if n < 0):
        lost = of(word, was - now)
        shared = {taker: (lost & gained).total() for taker, gained in gains.items()}
        taker = max(shared, key=shared.get, default=None)
        if taker and shared[taker] >= max(2, lost.total() / 4):
            yield Swap(word, taker, shared[taker], lost.total(), gains[taker].total())


def test_leaving_out_shared_code_changes_no_swap():
    words, found = ["old", "new", "alpha", "beta", "gamma"], 0
    for rng in map(random.Random, range(200)):
        pieces = [
            " ".join(rng.choices([*words, "+", "("], [1, 1, 3, 3, 3, 3, 3], k=rng.randrange(6)))
            for _ in range(rng.choice([4, 40]))
        ] * rng.choice([1, 2])
        edited = [each.replace("old", "new") if rng.random() < 0.8 else each for each in pieces]
        edited.insert(rng.randrange(len(edited)), edited.pop(rng.randrange(len(edited))))
        cut = rng.choice([0, 0, 2, 20])
        before = {"a.py": "\n".join(pieces).encode()}
        after = {"a.py": "\n".join(edited[cut:]).encode(), "b.py": " ".join(edited[:cut]).encode()}
        swaps = find_swaps(before, after, words)
        assert swaps == list(plain_swaps(before, after, words))
        found += len(swaps)
    assert found > 50
