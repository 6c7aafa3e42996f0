"""Ray and spawn send classes and their instances to other processes."""

import os
import subprocess
import sys

import pytest

LIBRARY = """
UNSET = object()

class Base:
    def run(self, a, new=0, b=UNSET):
        return a, new, "unset" if b is UNSET else b

    @classmethod
    def make(cls, a, new=0, b=UNSET):
        return a, new, "unset" if b is UNSET else b

    async def fetch(self, a, new=0):
        return a, new
"""
CLASSES = """
class Parent(Base):
    @adapt_override
    def run(self, a, b):
        return super().run(a + 1, b)

    @adapt_override
    @classmethod
    def make(cls, a, b):
        return super().make(a + 1, b)

    @adapt_override
    async def fetch(self, a):
        return await super().fetch(a + 1)

class Mine(Parent):
    @adapt_override
    def run(self, a):
        return super().run(a * 10)
"""
IMPORTS = """
import asyncio, copy, pickle, sys, cloudpickle
from library import Base
from vllm_compat import adapt_override

def check(mine):
    assert mine.state == 5
    assert mine.run(1, 2, 3) == (11, 2, 3)
    assert mine.run(1, new=2) == (11, 2, "unset")
    assert type(mine).make(1, 2) == (2, 2, "unset")
    assert asyncio.run(mine.fetch(1, 2)) == (2, 2)

    class Later(type(mine)):
        @adapt_override
        def run(self, b, a):
            return super().run(b + 1, a)

    assert Later().run(1, 2, 3) == (11, 2, 4)
"""
SEND = """
mine = Mine()
mine.state = 5
check(copy.deepcopy(mine))
check({module}.loads({module}.dumps(mine)))
check(mine)
sys.stdout.buffer.write({module}.dumps(mine))
"""
RECEIVE = """
mine = pickle.load(sys.stdin.buffer)
check(mine)
check(pickle.loads(cloudpickle.dumps(mine)))
"""
LOCAL = "def define():" + CLASSES.replace("\n", "\n    ") + "return Mine\nMine = define()"


@pytest.mark.parametrize(
    ("definition", "module"),
    [
        ("from backend import Mine", "pickle"),
        ("from backend import Mine", "cloudpickle"),
        (CLASSES, "cloudpickle"),
        (LOCAL, "cloudpickle"),
    ],
    ids=["importable-pickle", "importable-cloudpickle", "main", "local"],
)
def test_an_adapted_class_relays_in_another_process(tmp_path, definition, module):
    (tmp_path / "library.py").write_text(LIBRARY)
    (tmp_path / "backend.py").write_text(IMPORTS + CLASSES)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}

    def run(program, stdin=b""):
        command = [sys.executable, "-c", IMPORTS + program]
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    run(RECEIVE, run(definition + SEND.format(module=module)))
