"""Say where the installed vLLM keeps a name, for code that sets it or hands over its address."""

import functools
import importlib
from dataclasses import dataclass
from types import ModuleType

from .._core.errors import UsageError
from .._core.probes import MISSING, look_up
from .addresses import places_of
from .members import Members
from .resolving import resolve, split_at_definition


@dataclass(frozen=True)
class Location:
    """Where the installed vLLM keeps a name, as `locate` gives it.

    Use `set` in place of `module.name = value` where the module differs by release. To reach the
    modules that have already imported the name as well, use a `PatchSet`.

        locate("vllm.utils:cdiv").set(my_cdiv)
    """

    module: str
    """The module's dotted name."""
    path: tuple[str, ...]
    """The names that lead from the module to the object. It is empty for the module itself."""

    @property
    def address(self) -> str:
        """With dots throughout, as `mock.patch` and vLLM's own settings take it."""
        return ".".join([self.module, *self.path])

    def set(self, value: object) -> None:
        """As a plain assignment to the name, so code that has already imported it is unchanged."""
        if not self.path:
            raise UsageError(f"{self.module} is a module. Only a name in one can be set.")
        owner = importlib.import_module(self.module)
        for name in self.path[:-1]:
            owner = getattr(owner, name)
        setattr(owner, self.path[-1], value)


def locate(address: str) -> Location:
    """Where `resolve` finds an address such as "vllm.utils:cdiv".

    Use it where you need the place and not the object: for `mock.patch`, or for a setting of vLLM's
    that takes a dotted name. If the given module has the object, even under another of its names,
    that is the place.

        with mock.patch(locate("vllm.utils:cdiv").address, return_value=7):
            num_blocks = resolve("vllm.utils:cdiv")(100, 16)
    """
    head, tail = split_at_definition(address)
    found = resolve(head)
    module, _, name = head.partition(":")
    if not name or (isinstance(found, ModuleType) and not tail):
        return Location(found.__name__, ())

    homes = places_of(head)
    near = [f"{module}:{home.partition(':')[2]}" for home in homes]
    own = f"{getattr(found, '__module__', module)}:{getattr(found, '__name__', name)}"
    for place in [head, *near, *homes, own]:
        if look_up(place) is found:
            module, _, name = place.partition(":")
            return Location(module, (name, *_members(found, head, tail)))
    raise UsageError(f"{head} can be resolved, but none of its known addresses holds it.")


def _members(owner: object, head: str, tail: str) -> list[str]:
    """Each under the name that this release uses."""
    names: list[str] = []
    for name in tail.split(".")[1:]:
        if isinstance(owner, type):
            name = Members.of(owner.__mro__).live_name(name, functools.partial(hasattr, owner))
        names.append(name)
        owner = getattr(owner, name, MISSING)
        if owner is MISSING:
            resolve(head + tail)  # which raises, and tells the releases that have it
    return names
