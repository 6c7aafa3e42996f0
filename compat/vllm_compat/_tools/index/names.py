"""Follow a name through imports, star imports and aliases to its definition."""

from typing import Any

from .facts import MODULES
from .reader import Reader, remembered
from .symbols import UNKNOWN as UNKNOWN
from .symbols import Symbol as Symbol
from .symbols import is_vllm as is_vllm


class Names(Reader):
    """Each lookup gives a `Symbol`, or None if the name certainly doesn't exist."""

    def covers(self, module: str) -> bool:
        """Whether there are facts about the module, if it exists."""
        return is_vllm(module)

    def about(self, symbol: Symbol, field: str) -> Any:
        module, name = symbol
        if not is_vllm(module):
            return None
        return self.fact(module, name, field) if name else self.fact(MODULES, module, field)

    def kind(self, symbol: Symbol) -> str | None:
        """ "module", "class", "def" or "var"; None for what is outside the index."""
        if not self.covers(symbol.module):
            return None
        return self.about(symbol, "k") if symbol.name else "module"

    @remembered(in_a_cycle=UNKNOWN)
    def module(self, name: str) -> Symbol | None:
        if not self.covers(name) or self.fact(MODULES, name) is not None:
            return Symbol(name)
        return None

    @remembered(in_a_cycle=None)
    def lookup(self, module: str, name: str, for_typing: bool) -> Symbol | None:
        """What `from module import name` gives, at run time or to a type checker."""
        here = Symbol(module, name)
        if not self.covers(module):
            return UNKNOWN if module == UNKNOWN.module else here
        kind = self.about(here, "k")
        if kind is not None and (for_typing or not self.about(here, "typing")):
            if kind != "import":
                return self._aliased(here) or here
            source = Symbol.parse(self.about(here, "to"))
            if source != here:
                return self.find(source, for_typing) or UNKNOWN
        found = self.starred(module, name, for_typing)
        if found is None or found == UNKNOWN:
            found = self.module(f"{module}.{name}") or found
        if found is None and (self.about(Symbol(module), "open") or name.startswith("__")):
            return UNKNOWN
        return found

    def starred(self, module: str, name: str, for_typing: bool) -> Symbol | None:
        """What the module's star imports give under the name."""
        is_uncertain = False
        for source in reversed(self.about(Symbol(module), "stars") or ()):
            found = self.exported(source, name, for_typing)
            if found == UNKNOWN:
                is_uncertain = True
            elif found is not None:
                return found
        return UNKNOWN if is_uncertain else None

    def exported(self, module: str, name: str, for_typing: bool) -> Symbol | None:
        """What `from module import *` gives under the name."""
        if not self.covers(module):
            return UNKNOWN
        listed = self.about(Symbol(module), "all")
        if name.startswith("_") if listed is None else name not in listed:
            return None
        return self.lookup(module, name, for_typing)

    def find(self, address: Symbol, for_typing: bool = False) -> Symbol | None:
        """The definition at an address, whose name may be dotted."""
        found = self.module(address.module)
        for name in address.name.split(".") if address.name else ():
            if found is None:
                break
            if found.name:
                found = self.member(found, name) if self.kind(found) == "class" else UNKNOWN
            else:
                found = self.lookup(found.module, name, for_typing)
        return found

    def member(self, owner: Symbol, name: str) -> Symbol | None:
        raise NotImplementedError

    def _aliased(self, variable: Symbol) -> Symbol | None:
        """The class or function that `Old = New` stands for."""
        value = self.about(variable, "value")
        if not value or not value.replace(".", "_").isidentifier():
            return None
        if self.about(variable, "varies"):
            return None
        found = self.find(Symbol(variable.module, value))
        return found if found and self.kind(found) in ("class", "def") else None
