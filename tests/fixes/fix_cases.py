"""The programs in the folders beside this file. Each asserts the value that its author wanted.

`# check:` gives the range and the flags to fix it with, and `# breaks:` the releases on which it
fails as it stands. `NAME.fixed.py` is what it becomes, and one without that stays as it is.
"""

from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet


@dataclass(frozen=True)
class FixCase:
    path: Path

    def __str__(self):
        return f"{self.path.parent.name}/{self.path.stem}"

    @property
    def fixed(self):
        return self.path.with_suffix(".fixed.py")

    @property
    def arguments(self):
        return ["--vllm", *self._header("check").split()]

    def is_for(self, release):
        return release in SpecifierSet(self.arguments[1])

    def breaks_on(self, release):
        ranges = [each for each in self._header("breaks").split(" or ") if each != "none"]
        return any(release in SpecifierSet(each) for each in ranges)

    def _header(self, key):
        lines = self.path.read_text("utf-8").splitlines()
        return next(line for line in lines if line.startswith(f"# {key}: ")).partition(": ")[2]


CASES = [FixCase(p) for p in sorted(Path(__file__).parent.glob("*/*.py")) if "." not in p.stem]
