"""Write a plan out as straight code, which costs a fraction of looking names up on each call.

Each end of a relay becomes a function that takes positional arguments as `_0`, `_1` and so on,
and keywords under their names. It has a branch for each count of positionals. A call that no
branch takes goes to `dispatch`, as does every error. With `run(self, a, b)` over
`run(self, a, new, b)`, the call `run(1, 2, 3)` and then `super().run(a, b)` come to this:

    _carried["new"] = _1                new = _carried["new"]
    _function(_owner, _0, _2)           _super(_below, _owner).run(_0, new, _1)
"""

from __future__ import annotations

import enum
import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .plan import Ambiguous, Order, Reading
from .slots import CARRIED, OWNER, REACHED_SUPER

if TYPE_CHECKING:
    from .dispatch import Override


class _Argument(enum.Enum):
    ABSENT = enum.auto()  # an enum, to keep its identity through pickling


# Up to this many optional arguments, each combination gets its own call, since `**` is slow.
_MOST_SPELLED_OUT = 4

_ENTRY = """\
{define} adapted({parameters}):
    _outer = _slot.call
{branches}
    _call, _args, _kwargs = _override.enter(_owner, *{as_given})
{run}
"""
_RUN = """\
_slot.call = _call
try:
    _result = {wait}_function({arguments})
finally:
    _slot.call = _outer
if not _call[{reached_super}] and _call[{carried}]:
    _override.refuse_lost(_call[{carried}])
return _result"""
_FORWARD = """\
def forward({parameters}):
    _call = _slot.call
    if _call is not None and _call[{owner}] is _owner:
        _call[{reached_super}] = True
        _carried = _call[{carried}]
{branches}
    return _override.forward_any(_owner, *{as_given})
"""


def entry(override: Override) -> Callable[..., Any]:
    """The function that stands in the class for the override."""
    return _EntryWriter(override, override.plan.incoming, override.relay.upstream.names).write()


def forward(override: Override) -> Callable[..., Any]:
    """The function that the override's `super()` reaches, and that calls vLLM's method."""
    keywords = override.relay.upstream.names | override.own.names
    return _ForwardWriter(override, override.plan.outgoing, keywords).write()


def _as_given(
    args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    return (
        tuple(value for value in args if value is not _Argument.ABSENT),
        {name: value for name, value in kwargs.items() if value is not _Argument.ABSENT},
    )


class _Writer:
    def __init__(
        self, override: Override, readings: tuple[Reading, ...], keywords: Iterable[str]
    ) -> None:
        self.override, self.plan, self.own = override, override.plan, override.own
        self.relay, self.upstream = override.relay, override.relay.upstream
        self.readings, self.keywords = readings, sorted(keywords)
        # A constructor runs once, and the written code keeps names with an underscore for itself.
        if self.relay.is_constructor or any(name.startswith("_") for name in self.keywords):
            self.readings, self.keywords = (), []
        self.numbered = [f"_{at}" for at in range(len(self.readings) - 1)]
        self.closure: dict[str, object] = {
            "_override": override,
            "_slot": self.relay.slot,
            "_absent": _Argument.ABSENT,
            "_as_given": _as_given,
        }

    def build(self, name: str, template: str, **parts: object) -> Callable[..., Any]:
        """As a closure, which both cloudpickle and `torch.compile` can follow."""
        parameters = ["_owner", *(f"{each}=_absent" for each in self.numbered), "/", "*_more"]
        parameters += [*(f"{each}=_absent" for each in self.keywords), "**_other"]
        args = ", ".join([*self.numbered, "*_more"])
        kwargs = ", ".join([*(f"{each!r}: {each}" for each in self.keywords), "**_other"])
        source = template.format(
            parameters=", ".join(parameters),
            as_given=f"_as_given(({args},), {{{kwargs}}})",
            **parts,
        )
        factory = f"def build({', '.join(self.closure)}):\n{_indent(source)}\n    return {name}"
        namespace: dict[str, Any] = {}
        exec(compile(factory, f"<relay of {self.override.name}>", "exec"), namespace)
        function: Callable[..., Any] = namespace["build"](**self.closure)
        function.__module__ = __name__
        return function

    def constant(self, value: object) -> str:
        name = f"_constant_{len(self.closure)}"
        self.closure[name] = value
        return name

    def branches(self, tests: list[str], write: Callable[[Order], str]) -> str:
        """One for each count of positionals, which is where the first absent one is."""
        lines = []
        for count, reading in enumerate(self.readings):
            test = f"_{count} is _absent" if count < len(self.numbered) else "not _more"
            body = "pass" if isinstance(reading, Ambiguous) else write(reading)
            lines.append(f"{'elif' if count else 'if'} {test}:\n{_indent(body)}")
        return _when(["not _other", *tests], lines or ["pass"])

    def default(self, name: str) -> str | None:
        """The expression for a parameter of the override that its caller leaves out."""
        if name in self.relay.assumed:
            return self.constant(self.relay.assumed[name])
        if name in self.override.defaults:
            return self.constant(self.override.defaults[name])
        if name in self.upstream.defaults:
            return f"_override.relay.upstream.defaults[{name!r}]"
        return None


class _EntryWriter(_Writer):
    def write(self) -> Callable[..., Any]:
        self.closure["_function"] = self.override.function
        self.is_async = inspect.iscoroutinefunction(self.override.function)
        # In a shared relay, the call may come from the super() of another override.
        tests = ["_outer is None"] if self.relay.is_shared else []
        return self.build(
            "adapted",
            _ENTRY,
            define="async def" if self.is_async else "def",
            branches=_indent(f"{self.branches(tests, self._branch)}\n{self._bare_super_call()}"),
            run=_indent(self._run(["*_args", "**_kwargs"])),
        )

    def _bare_super_call(self) -> str:
        """Another override calls this one, which declares nothing, with nothing."""
        own = self.own
        if not self.relay.is_shared or not self.readings:
            return ""
        if own.names or own.takes_args or own.takes_kwargs:
            return ""
        tests = ["_outer is not None", "not _more", "not _other"]
        tests += [f"{name} is _absent" for name in self.numbered + self.keywords]
        tests.append("_override.is_reached_by_super(_outer, _owner)")
        body = [
            f"_outer[{REACHED_SUPER}] = True",
            f"_call = [_owner, _override, _outer[{CARRIED}], False]",
        ]
        return _when(tests, [*body, self._run([])])

    def _run(self, arguments: list[str]) -> str:
        return _RUN.format(
            wait="await " if self.is_async else "",
            arguments=", ".join(["_owner", *arguments]),
            reached_super=REACHED_SUPER,
            carried=CARRIED,
        )

    def _branch(self, given: Order) -> str:
        if not self.upstream.names.issuperset(given):
            return "pass"
        tests = [f"{name} is _absent" for name in given]
        sources = {name: f"_{at}" for at, name in enumerate(given)}
        starred = self.plan.starred(given) if self.own.takes_args else ()

        body = ["_carried = {}"]
        for name in sorted(self.upstream.names - {*self.plan.declared, *starred}):
            if name in given:
                body.append(f"_carried[{name!r}] = {sources[name]}")
            else:
                body.append(f"if {name} is not _absent: _carried[{name!r}] = {name}")
        for name in self.plan.declared:
            if name in given:
                continue
            default = self.default(name)
            if name not in self.upstream.names:
                if default is None:
                    return "pass"
                sources[name] = default
            elif default is None:
                tests.append(f"{name} is not _absent")
                sources[name] = name
            else:
                sources[name] = f"{default} if {name} is _absent else {name}"

        arguments = [sources[name] for name in (*self.plan.positional, *starred)]
        for name, own_name in self.plan.declared.items():
            if name not in self.plan.positional:
                arguments.append(f"{own_name}={sources[name]}")
        if self.own.takes_kwargs:
            arguments.append("**_carried")
        body.append(f"_call = [_owner, _override, _carried, {self.own.takes_kwargs}]")
        return _when(tests, [*body, self._run(arguments)])


class _ForwardWriter(_Writer):
    def write(self) -> Callable[..., Any]:
        self.closure.update(_super=super, _below=self.override.below)
        tests = []
        if self.relay.assumed or self.upstream.takes_kwargs:
            known = self.constant(self.upstream.names)
            tests.append(f"(not _carried or {known}.issuperset(_carried))")
        return self.build(
            "forward",
            _FORWARD,
            branches=_indent(_indent(self.branches(tests, self._branch))),
            owner=OWNER,
            reached_super=REACHED_SUPER,
            carried=CARRIED,
        )

    def _branch(self, passed: Order) -> str:
        if not set(passed).issuperset(
            self.upstream.positional[: self.upstream.num_positional_only]
        ):
            return "pass"
        tests, body = [], []
        certain = {name: f"_{at}" for at, name in enumerate(passed)}
        for name in passed:
            if name not in self.upstream.names:
                default = self.default(name)
                if default is None:
                    return "pass"
                tests.append(f"{certain.pop(name)} is {default}")
        for keyword in self.keywords:
            name = self.relay.spell(keyword)
            if name in passed:
                tests.append(f"{keyword} is _absent")
            elif name != keyword:
                tests.append(f"({keyword} is _absent or {name} is _absent)")
                body.append(f"if {name} is _absent: {name} = {keyword}")
            elif name not in self.upstream.names:
                tests.append(f"({name} is _absent or {name} is {self.default(name) or '_absent'})")

        optional = sorted(self.upstream.names - set(passed))
        for name in self.relay.bridge.suppliable.intersection(optional):
            tests.append(f"({name} is not _absent or {name!r} in _carried)")
        for name in optional:
            if name not in self.plan.declared:
                body.append(
                    f"if {name} is _absent and {name!r} in _carried: {name} = _carried[{name!r}]"
                )
        if len(optional) <= _MOST_SPELLED_OUT:
            return _when(tests, [*body, self._calls(certain, optional)])
        body.append("_kwargs = {}")
        body += [f"if {name} is not _absent: _kwargs[{name!r}] = {name}" for name in optional]
        return _when(tests, [*body, self._call(certain, "**_kwargs")])

    def _calls(self, certain: Mapping[str, str], optional: list[str]) -> str:
        """A call for each choice of the optional arguments. An absent one stays absent."""
        if not optional:
            return self._call(certain)
        name, *rest = optional
        without = _when([f"{name} is _absent"], [self._calls(certain, rest)])
        return f"{without}\n{self._calls({**certain, name: name}, rest)}"

    def _call(self, sources: Mapping[str, str], *last: str) -> str:
        """Arguments go by position until one is missing, and then by keyword."""
        left, arguments = dict(sources), []
        for name in self.upstream.positional:
            if name not in left:
                break
            arguments.append(left.pop(name))
        arguments += [f"{name}={source}" for name, source in left.items()]
        method = f"_super(_below, _owner).{self.relay.method}"
        return f"return {method}({', '.join([*arguments, *last])})"


def _when(tests: list[str], body: list[str]) -> str:
    source = "\n".join(body)
    return f"if {' and '.join(tests)}:\n{_indent(source)}" if tests else source


def _indent(source: str) -> str:
    return textwrap.indent(source, "    ")
