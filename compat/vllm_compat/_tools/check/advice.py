"""What changed upstream, and what mends it."""

import re
from collections import Counter

from ..._moved.rows import ROWS
from ..._shims.registry import SHIMS
from ..index.changes import Form, differences, form_of
from ..index.index import positions
from ..index.lineage import home_at
from ..index.names import UNKNOWN, Symbol, is_vllm
from .findings import Problem
from .project import Project

_MOST_CHANGES = 4
_SIGNATURE_CODES = ("call-mismatch", "shifted-argument", "override-mismatch", "patch-mismatch")
_WHOLE_SIGNATURE = ("surplus", "shifted")
_REMEDIES = {
    "missing-module": "No successor is known. Do without it, or guard it with has_module().",
    "missing-name": "No successor is known. Do without it, or guard it with has_attribute().",
    "missing-env-var": "Do without it, or guard it with has_attribute(envs, name).",
    "missing-enum-member": "Do without it, or guard it with has_field().",
    "not-a-class": "Derive from, or test for, the class that the function returns.",
    "changed-shape": "Accept both shapes, or branch with vllm_version_matches().",
    "call-mismatch": "Call it through vllm_compat.adapt_call().",
    "shifted-argument": "Pass the arguments by keyword, and declare them in vLLM's order.",
    "override-mismatch": "Take what vLLM passes, or put @vllm_compat.adapt_override on the method.",
    "patch-mismatch": "Take what vLLM passes, or use PatchSet.wrap with *args and **kwargs.",
    "abstract-method": "Define the method.",
    "dead-override": "Move the logic to where vLLM now has it.",
    "dead-patch": "Patch where vLLM now looks the name up. A PatchSet follows moves.",
    "dead-registration": "Correct the name. vllm_compat.register_ops() refuses a wrong one.",
    "missing-attribute": "Use vllm_compat.getattr_first(), or guard it with has_attribute().",
}


class Adviser:
    def __init__(self, project: Project) -> None:
        self.project, self.api, self.index = project, project.lineages.api, project.index
        self._shims = {
            home: shim.remedy
            for shim in SHIMS.values()
            for address in shim.upstream
            for home in self._addresses(Symbol.parse(address))
        }

    def _addresses(self, symbol: Symbol) -> list[Symbol]:
        head, dot, members = symbol.name.partition(".")
        lineages = self.project.lineages.of(Symbol(symbol.module, head))
        return [
            symbol,
            *(Symbol(h.module, f"{h.name}{dot}{members}") for each in lineages for h in each),
        ]

    def advise(self, problem: Problem, releases: int) -> tuple[str, str]:
        """What changed upstream, and the remedy."""
        subject, position = problem.subject, releases.bit_length() - 1
        remedy = _REMEDIES.get(problem.code, "")
        if problem.message.startswith("vllm_compat"):
            return "", "Correct the name. vllm_compat.resolve() reaches any moved name of vLLM's."
        if subject is None or not is_vllm(subject.module) or subject == UNKNOWN:
            return "", remedy
        if (
            self.api.at(position, lambda: self.api.is_member(subject))
            or problem.code in _SIGNATURE_CODES
        ):
            upstream = self._change(problem, subject, releases)
        else:
            upstream, new_address = self._absence(subject, position)
            is_patch = problem.code == "dead-patch"
            remedy = remedy if is_patch else new_address or remedy
        if problem.code.endswith(("-patch", "patch-mismatch")) and "." in subject.name:
            return upstream, remedy  # a shim for a class is a base, which a patch can't use
        inherited = self.api.at(position, lambda: self._inherited(subject))
        return upstream, next(
            (self._shims[each] for each in inherited if each in self._shims), remedy
        )

    def _inherited(self, subject: Symbol) -> list[Symbol]:
        owner, _, name = subject.name.rpartition(".")
        bases = self.api.mro(Symbol(subject.module, owner)) if owner else ()
        return [subject, *(base.child(name) for base in bases)]

    def _absence(self, subject: Symbol, position: int) -> tuple[str, str]:
        api, lineages = self.api, self.project.lineages
        is_member = "." in subject.name
        here = self.project.history(subject) if is_member else api.where(lambda: api.find(subject))
        upstream = (
            f"It is there in {self.index.describe(here)}." if here else "No indexed release has it."
        )
        if is_member:
            return upstream, ""
        homes = (home_at(each, position) for each in lineages.of(subject))
        home = next(filter(None, homes), None)
        if home is not None and home != subject:
            upstream += f" In {self.index.releases[position]} it is {home}."
            if not subject.name:
                return (
                    upstream,
                    "Import its names with vllm_compat.resolve(), or from vllm_compat.moves.",
                )
            is_row = subject.name in ROWS and home in self._addresses(
                Symbol.parse(ROWS[subject.name])
            )
            if is_row:
                return upstream, f"from vllm_compat.moves import {subject.name}"
            return upstream, f'{subject.name} = vllm_compat.resolve("{subject}")'
        if not subject.name and (went := self._destinations(subject.module, position)):
            upstream += f" In {self.index.releases[position]} its names are in {went}."
            return (
                upstream,
                "Import its names with vllm_compat.resolve(), or from vllm_compat.moves.",
            )
        return upstream, ""

    def _destinations(self, module: str, position: int) -> str:
        names = (key for key in sorted(self.index.keys(module)) if key.isidentifier())
        defined = (s for name in names if self.project.lineages.defined(s := Symbol(module, name)))
        lineages = (each for symbol in defined for each in self.project.lineages.of(symbol))
        homes = Counter(home.module for each in lineages if (home := home_at(each, position)))
        return ", ".join(name for name, _ in homes.most_common(3))

    def _change(self, problem: Problem, subject: Symbol, releases: int) -> str:
        """The change that starts, or else ends, the run of affected releases."""
        if subject.name.endswith(".__init__"):
            subject = Symbol(subject.module, subject.name.removesuffix(".__init__"))
        api, addresses = self.api, self._addresses(subject)

        def state() -> tuple[Form, str | None] | None:
            found = next(filter(None, map(api.find, addresses)), None)
            if found is None or found == UNKNOWN:
                return None
            shapes = (api.about(found, field) for field in ("returns", "type", "value"))
            return form_of(api, found), next(filter(None, shapes), None)

        states = {
            p: s for mask, s in api.across(self.index.everywhere, state) for p in positions(mask)
        }
        first = (releases & -releases).bit_length() - 1
        told = []
        for position in [*range(first, 0, -1), *range(first + 1, len(self.index.releases))]:
            before, after = states[position - 1], states[position]
            release = self.index.releases[position]
            if after and not before and problem.code == "abstract-method":
                return f"It is new in {release}."
            if before and after and before != after:
                changes = differences(before[0], after[0])
                if problem.code == "changed-shape":
                    changes = [f"goes from {before[1]} to {after[1]}"] * (before[1] != after[1])
                named = [each for each in changes if problem.cause in re.findall(r"\w+", each)]
                is_about_one = (
                    problem.code in _SIGNATURE_CODES and problem.cause not in _WHOLE_SIGNATURE
                )
                if named or (changes and not is_about_one):
                    listed = ", ".join((named or changes)[:_MOST_CHANGES])
                    told.append((not named, f"In {release}, {subject.name} {listed}."))
        return min(told, key=lambda each: each[0])[1] if told else ""
