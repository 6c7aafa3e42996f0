"""All that is kept of an argument: that it is None, or a tensor's dtype and shape, or neither."""

import re
from dataclasses import dataclass

Axes = tuple[int | None, ...]
_TENSOR = re.compile(r"(?P<kind>[\w ]+)\[(?P<axes>[\d*, ]*)\]")


@dataclass(frozen=True)
class Form:
    kind: str
    """Such as `float32`, or `list of float32`."""
    axes: Axes | None = None
    """An axis whose size varies is None."""

    def __str__(self) -> str:
        if self.axes is None:
            return self.kind
        return f"{self.kind}[{', '.join('*' if e is None else str(e) for e in self.axes)}]"

    @classmethod
    def parse(cls, text: str) -> "Form":
        tensor = _TENSOR.fullmatch(text)
        if tensor is None:
            return cls(text)
        sizes = re.findall(r"\d+|\*", tensor["axes"])
        return cls(tensor["kind"], tuple(None if each == "*" else int(each) for each in sizes))

    @property
    def family(self) -> tuple[str, int | None]:
        """Forms of one family differ only in their sizes."""
        return self.kind, None if self.axes is None else len(self.axes)

    def widened(self, other: "Form") -> "Form":
        """What it has in common with another of its family."""
        if self.axes is None or other.axes is None:
            return self
        pairs = zip(self.axes, other.axes, strict=True)
        return Form(self.kind, tuple(ours if ours == theirs else None for ours, theirs in pairs))

    def fits(self, other: "Form") -> bool:
        """Whether both could be one argument's, in batches and caches of other sizes."""
        if self.family != other.family:
            return False
        ours, theirs = self.axes or (), other.axes or ()
        if ours != theirs and _fixed(ours) == _fixed(theirs):  # an axis has moved
            return False
        pairs = zip(ours[1:], theirs[1:], strict=True)
        return all(one == another or None in (one, another) for one, another in pairs)


def _fixed(axes: Axes) -> list[int]:
    return [each for each in axes if each is not None]


NONE, OTHER = Form("None"), Form("an object")
