"""The folder that a run's processes share: what they are to watch, the occasion, and their facts.

An occasion is a scenario or a test. Its file is mapped into memory, so that a look costs little.
"""

import contextlib
import json
import mmap
import os
import typing
from collections.abc import Iterator, Sequence
from pathlib import Path

from .facts import Fact
from .roots import Roots

VARIABLE = "VLLM_COMPAT_WATCH"
"""Names the folder, in the environment of each process that is to be watched."""
_KINDS = {kind.__name__: kind for kind in typing.get_args(Fact)}
_LONGEST_NAME = 127


class Board:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.roots = Roots(map(Path, json.loads((folder / "roots").read_bytes())))
        self._facts = str(folder / "facts")
        with (folder / "occasion").open("r+b") as file:
            self._state = mmap.mmap(file.fileno(), 0)

    @classmethod
    def create(cls, folder: Path, roots: Sequence[Path]) -> "Board":
        folder.mkdir(parents=True)
        (folder / "roots").write_text(json.dumps([str(each.absolute()) for each in roots]))
        (folder / "occasion").write_bytes(bytes(1 + _LONGEST_NAME))
        (folder / "facts").touch()
        (folder / "finished").touch()
        return cls(folder)

    def begin(self, occasion: str, *, is_serving: bool = False) -> None:
        self._state[:] = bytes([is_serving]) + occasion.encode().ljust(_LONGEST_NAME, b"\0")

    def begin_serving(self) -> None:
        self._state[0] = True

    def finish(self, occasion: str) -> None:
        """It has run to its end, so whatever it didn't call, it doesn't call."""
        with (self.folder / "finished").open("a", encoding="utf-8") as file:
            file.write(f"{occasion}\n")

    @property
    def state(self) -> bytes:
        """It changes with the occasion, and when that starts to serve."""
        return self._state[:]

    @property
    def is_serving(self) -> bool:
        return bool(self._state[0])

    def write(self, fact: Fact) -> None:
        """In one call, so that neither a kill nor another process cuts into it."""
        occasion = self._state[1:].rstrip(b"\0").decode()
        line = json.dumps([occasion, type(fact).__name__, vars(fact)]) + "\n"
        with contextlib.suppress(FileNotFoundError):  # this process has outlived the run
            descriptor = os.open(self._facts, os.O_WRONLY | os.O_APPEND)
            try:
                os.write(descriptor, line.encode())
            finally:
                os.close(descriptor)

    def facts(self) -> Iterator[tuple[str, Fact]]:
        """Each with its occasion."""
        *lines, _unfinished = Path(self._facts).read_bytes().split(b"\n")
        for line in dict.fromkeys(lines):
            occasion, kind, fields = json.loads(line)
            yield occasion, _KINDS[kind](**fields)

    def finished(self) -> list[str]:
        return (self.folder / "finished").read_text(encoding="utf-8").splitlines()
