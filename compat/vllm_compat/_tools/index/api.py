"""Classes as Python would build them: bases, members, fields and constructors."""

from .names import UNKNOWN, Names, Symbol
from .reader import remembered
from .signatures import parameter_name

_EMPTY_BASES = {"ABC", "Generic", "Protocol", "object"}
_DATACLASS_DECORATORS = {"dataclass", "config", "pydantic_dataclass"}
_ENUM_BASES = {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"}


class Api(Names):
    @remembered(in_a_cycle=(UNKNOWN,))
    def mro(self, cls: Symbol) -> tuple[Symbol, ...]:
        """The class and its bases in Python's order, without those that add no member."""
        bases = [
            base
            for base in self.base_symbols(cls)
            if self.kind(base) == "class" or base.last_name not in _EMPTY_BASES
        ]
        bases = [
            UNKNOWN if self.covers(base.module) and self.kind(base) != "class" else base
            for base in bases
        ]
        pending = [*(list(self.mro(base)) for base in bases), bases]
        order = [cls]
        while pending := [line for line in pending if line]:
            heads = (line[0] for line in pending)
            free = (head for head in heads if not any(head in line[1:] for line in pending))
            order.append(next(free, pending[0][0]))
            pending = [[base for base in line if base != order[-1]] for line in pending]
        return tuple(order)

    def base_symbols(self, cls: Symbol) -> list[Symbol]:
        return [self._base(cls, text) for text in self.about(cls, "bases") or ()]

    def _base(self, cls: Symbol, text: str) -> Symbol:
        if text == "...":
            return UNKNOWN
        found = self.find(Symbol(cls.module, text))
        if found is None:
            return Symbol("builtins", text) if text.isidentifier() and text.islower() else UNKNOWN
        return UNKNOWN if found == cls else found

    def foreign_bases(self, cls: Symbol) -> set[str]:
        """The names of the bases that the index has no facts about."""
        return {base.last_name for base in self.mro(cls) if not self.covers(base.module)}

    @remembered(in_a_cycle=UNKNOWN)
    def member(self, owner: Symbol, name: str) -> Symbol | None:
        """A class or instance attribute, as far as the classes in the index go."""
        for base in self.mro(owner):
            if self.about(base.child(name), "k") is not None:
                return base.child(name)
        return None

    def is_member(self, address: Symbol) -> bool:
        """Whether something is there at run time. An `InitVar` without a default isn't."""
        found = self.find(address) if self.about(address, "k") is None else address
        if found is None or found == UNKNOWN:
            return False
        is_set = self.about(found, "default") or self.about(found, "instance")
        return bool(is_set) or self.marker(found) != "InitVar"

    @remembered(in_a_cycle=())
    def abstract_methods(self, cls: Symbol) -> tuple[str, ...]:
        return tuple(
            name
            for name in self.index.members(cls)
            if "abstractmethod" in (self.about(cls.child(name), "decorators") or ())
        )

    @remembered(in_a_cycle=())
    def stubs(self, cls: Symbol) -> tuple[str, ...]:
        """The class's methods that only raise `NotImplementedError`."""
        return tuple(
            name for name in self.index.members(cls) if self.about(cls.child(name), "stub")
        )

    def is_overridable(self, cls: Symbol) -> bool:
        """Whether `register_oot` takes effect under the class's name."""
        if self.kind(cls) != "class":
            return False
        return any(
            base.name in ("CustomOp", "PluggableLayer") or base == UNKNOWN
            for base in self.mro(cls)[1:]
        )

    def is_enum(self, cls: Symbol) -> bool:
        return not _ENUM_BASES.isdisjoint(self.foreign_bases(cls))

    def enum_members(self, cls: Symbol) -> tuple[str, ...]:
        public = (name for name in self.index.members(cls) if not name.startswith("_"))
        return tuple(name for name in public if self.about(cls.child(name), "default"))

    def fields(self, cls: Symbol) -> tuple[str, ...]:
        """A record's fields, with those it inherits."""
        is_typed_dict = "TypedDict" in self.foreign_bases(cls)
        found = (
            base.child(name)
            for base in reversed(self.mro(cls))
            if is_typed_dict or self.record_kind(base)
            for name in self.about(base, "fields") or ()
        )
        kept = (field for field in found if self.marker(field) not in ("ClassVar", "KW_ONLY"))
        return tuple(dict.fromkeys(field.last_name for field in kept))

    def marker(self, field: Symbol) -> str:
        """The outermost name of an annotation, such as `ClassVar` or `InitVar`."""
        return str(self.about(field, "type") or "").partition("[")[0].rpartition(".")[2]

    def record_kind(self, cls: Symbol) -> str | None:
        """How the class itself turns its fields into a constructor, if it does."""
        if not _DATACLASS_DECORATORS.isdisjoint(self.about(cls, "decorators") or ()):
            return "dataclass"
        if "NamedTuple" in [base.rpartition(".")[2] for base in self.about(cls, "bases") or ()]:
            return "namedtuple"
        return "struct" if "Struct" in self.foreign_bases(cls) else None

    @remembered(in_a_cycle=None)
    def constructor(self, cls: Symbol) -> tuple[str, ...] | None:
        """The parameters of `__init__`, with `self`. None if they can't be read."""
        return self.constructor_among(self.mro(cls))

    def constructor_among(self, classes: tuple[Symbol, ...]) -> tuple[str, ...] | None:
        for base in classes:
            if not self.covers(base.module):
                return None
            init = base.child("__init__")
            is_generated = self.record_kind(base) and self._option(base, "init") is not False
            if self.about(init, "k") is not None:
                params = self.about(init, "params")
                if [*map(parameter_name, params or ())][1:] == ["*args", "**kwargs"]:
                    later = self.constructor_among(classes[classes.index(base) + 1 :])
                    if later and len(later) > 1:  # it only passes them on
                        return later
                return None if params is None or self.about(init, "varies") else tuple(params)
            if is_generated:
                return self._generated_constructor(base)
            if self.about(base.child("__new__"), "k") and not self.member(base, "__init__"):
                return None
        return ("self",)

    def _option(self, cls: Symbol, name: str) -> object:
        return (self.about(cls, "options") or {}).get(name)

    def _generated_constructor(self, cls: Symbol) -> tuple[str, ...] | None:
        fields: dict[str, tuple[str, bool] | None] = {}
        for base in reversed(self.mro(cls)):
            if not self.covers(base.module):
                if base.last_name not in ("NamedTuple", "Struct"):
                    return None  # it may bring fields of its own
            elif self.record_kind(base):
                fields.update(self._own_fields(base))
        taken = [field for field in fields.values() if field is not None]
        positional = [text for text, is_keyword in taken if not is_keyword]
        keywords = [text for text, is_keyword in taken if is_keyword]
        return ("self", *positional, *(["*", *keywords] if keywords else []))

    def _own_fields(self, cls: Symbol) -> dict[str, tuple[str, bool] | None]:
        """Each field as a parameter, and whether it is keyword-only. None if it is no parameter."""
        fields: dict[str, tuple[str, bool] | None] = {}
        is_keyword = bool(self._option(cls, "kw_only"))
        for name in self.about(cls, "fields") or ():
            field = cls.child(name)
            annotation = self.about(field, "type") or "..."
            marker = self.marker(field)
            if marker == "KW_ONLY":
                is_keyword = True
            elif marker == "ClassVar" or self.about(field, "init") is False:
                fields[name] = None
            else:
                default, own_setting = self._default(cls, name), self.about(field, "kw_only")
                text = f"{name}: {annotation}" + (f" = {default}" if default else "")
                fields[name] = (text, is_keyword if own_setting is None else own_setting)
        return fields

    def _default(self, cls: Symbol, name: str) -> str | None:
        """A dataclass takes any class attribute of the name, even an inherited one."""
        for base in self.mro(cls) if self.record_kind(cls) == "dataclass" else (cls,):
            if self.about(base.child(name), "k") == "def":
                return "..."
            if default := self.about(base.child(name), "default"):
                return str(default)
        return None
