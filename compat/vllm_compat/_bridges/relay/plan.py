"""Which parameter each positional argument is for: signatures in, a mapping out.

Nothing here sees a value. Every name in a plan is in the installed release's spelling.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..._core.signatures import Parameters
from .sites import Site

Order = tuple[str, ...]


@dataclass(frozen=True)
class Ambiguous:
    """Positional arguments that could be for either of these parameters."""

    first: Order
    second: Order


Reading = Order | Ambiguous


@dataclass(frozen=True)
class Plan:
    declared: Mapping[str, str]
    """The override's parameters, each with its own spelling."""
    positional: Order
    """Those that it takes by position."""
    order: Order
    """The same, followed by the inherited ones that it doesn't declare."""
    incoming: tuple[Reading, ...]
    """For each count of positional arguments in a call to the override."""
    outgoing: tuple[Reading, ...]
    """For each count of positional arguments in its calls to `super()`."""

    def starred(self, given: Order) -> Order:
        """Which of a call's positional arguments go into the override's `*args`."""
        following = self.order[len(self.positional) : len(given)]
        for count, name in enumerate(following):
            if name not in given:
                return following[:count]
        return following


def make_plan(
    own: Parameters,
    *,
    inherited: Order,
    callee: Order,
    spellings: Mapping[str, str],
    sites: Iterable[Site],
    star_name: str | None,
    is_constructor: bool,
) -> Plan:
    """`inherited` is the positional order of vLLM's method, and `callee` that of the method which
    `super()` reaches. `star_name` is what the override calls its `*args`.
    """
    local = {name: spellings.get(name, name) for name in sorted(own.names)}
    positional = tuple(local[name] for name in own.positional)
    undeclared = tuple(name for name in inherited if name not in local.values())
    order = positional + undeclared
    orders = _Orders(
        own=order,
        without_options=tuple(name for name in order if name in inherited or name in callee),
        callee=callee,
        num_declared=len(positional),
        keyword_only=frozenset(local.values()) - set(positional),
        takes_args=own.takes_args,
        is_constructor=is_constructor,
    )
    known_sites = tuple(sites)

    def hints_of(site: Site, count: int) -> dict[int, str]:
        hints = {at: local[name] for at, name in enumerate(site.variables) if name in local}
        if star_name and site.starred == star_name and undeclared and count > len(site.variables):
            hints[len(site.variables)] = undeclared[0]
        return hints

    def outgoing(count: int) -> Reading:
        readings = [
            orders.of_super_call(count, hints_of(site, count))
            for site in known_sites
            if site.can_pass(count)
        ]
        return _agreed(readings or [orders.of_super_call(count, {})])

    if is_constructor:
        incoming = tuple(map(orders.of_construction, range(len(order) + 1)))
    else:
        incoming = tuple(inherited[:count] for count in range(len(inherited) + 1))
    return Plan(
        declared={spelled: name for name, spelled in local.items()},
        positional=positional,
        order=order,
        incoming=incoming,
        outgoing=tuple(map(outgoing, range(max(len(order), len(callee)) + 1))),
    )


@dataclass(frozen=True)
class _Orders:
    """The orders that an author may have had in mind."""

    own: Order
    without_options: Order
    """The override's own order, less the parameters that only it has."""
    callee: Order
    num_declared: int
    keyword_only: frozenset[str]
    takes_args: bool
    is_constructor: bool

    def of_super_call(self, count: int, hints: Mapping[int, str]) -> Reading:
        """`hints` are the positions that hold one of the override's parameters, as it stands."""

        def fits(order: Order) -> bool:
            return len(order) >= count and all(order[at] == name for at, name in hints.items())

        own, shorter = self.own[:count], self.without_options[:count]
        callee = self.callee[:count]
        if count <= self.num_declared:
            if fits(own):
                # A constructor's option may have been passed here, or left out.
                could_skip = fits(shorter) and set(shorter) <= set(self.own[: self.num_declared])
                return _agreed([own, shorter]) if self.is_constructor and could_skip else own
            if fits(shorter):
                return shorter
            # Either a deliberate swap, or the callee's order.
            return Ambiguous(own, callee) if fits(callee) else own

        # The override passes more than it declares, so its signature can't settle the order.
        if self.takes_args and fits(own):
            return own
        fitting = [order for order in (own, shorter, callee) if fits(order)]
        if fitting:
            return _agreed(fitting)
        possible = [order for order in (own, callee) if len(order) == count]
        for at, name in hints.items():
            if name in self.keyword_only and name in self.callee:
                possible.append((*possible[0][:at], name, *possible[0][at + 1 :]))
        return _agreed(possible)

    def of_construction(self, count: int) -> Reading:
        """A constructor is called by its author's code, in its own order, and by vLLM's."""
        own, callee = self.own[:count], self.callee[:count]
        if count <= self.num_declared or self.takes_args:
            return own
        if len(callee) < count:
            return own
        return callee if self.own == self.without_options else Ambiguous(own, callee)


def _agreed(readings: Iterable[Reading]) -> Reading:
    orders: list[Order] = []
    for reading in readings:
        if isinstance(reading, Ambiguous):
            return reading
        if reading not in orders:
            orders.append(reading)
    return orders[0] if len(orders) == 1 else Ambiguous(orders[0], orders[1])
