"""An annotation that names what only type checkers import, as each Python allows it."""

import sys

from vllm_compat import PatchSet, adapt_call, adapt_override

HEAD = "" if sys.version_info >= (3, 14) else "from __future__ import annotations\n"


def run(source):
    names = {"adapt_override": adapt_override}
    exec(HEAD + source, names)
    return names


def test_a_call_is_adapted():
    names = run("def scale(x: Tensor) -> Tensor: return 2 * x")
    assert adapt_call(names["scale"], hints=["stream"])(x=3, stream=1) == 6


def test_an_override_is_adapted():
    names = run("""
class Base:
    def step(self, x: Tensor, more: Tensor = 0): return x + more

class Mine(Base):
    @adapt_override
    def step(self, x: Tensor) -> Tensor: return super().step(2 * x)
""")
    assert names["Mine"]().step(3, more=1) == 7


def test_a_patch_lands(tmp_path, monkeypatch):
    (tmp_path / "lazily.py").write_text(HEAD + "def step(x: Tensor, more=0): return x + more")
    monkeypatch.syspath_prepend(tmp_path)
    names = run("def mine(original, x: Tensor, more=0): return original(2 * x, more)")
    patches = PatchSet("lazily")
    patches.wrap("lazily:step", reason="it doubles")(names["mine"])
    import lazily

    patches.apply()
    try:
        assert lazily.step(3, more=1) == 7
    finally:
        patches.undo()
