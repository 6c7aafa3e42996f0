"""Classes as Python would build them: their kinds, fields and constructors."""

from typing import Literal, NamedTuple

from ..model.entries import ClassEntry, VariableEntry
from ..model.signatures import parameter_name
from ..model.symbols import UNKNOWN, Symbol
from .definitions import Definitions, aspect
from .names import Names
from .reader import Reader, remembered

_DATACLASS_DECORATORS = {"dataclass", "config", "pydantic_dataclass"}
_ENUM_BASES = {"Enum", "IntEnum", "StrEnum", "Flag", "IntFlag"}

_CLASS_INIT = aspect(ClassEntry, lambda entry: entry.init, None)
_CLASS_KW_ONLY = aspect(ClassEntry, lambda entry: entry.kw_only, None)
_FIELD_INIT = aspect(VariableEntry, lambda entry: entry.init, None)
_FIELD_KW_ONLY = aspect(VariableEntry, lambda entry: entry.kw_only, None)
_IS_SET = aspect(VariableEntry, lambda entry: bool(entry.default) or entry.is_instance, False)
_MARKER = aspect(
    VariableEntry, lambda entry: (entry.annotation or "").partition("[")[0].rpartition(".")[2], ""
)


class _Parameter(NamedTuple):
    text: str
    is_keyword_only: bool


class Classes:
    def __init__(self, reader: Reader, facts: Definitions, names: Names) -> None:
        self.reader, self._facts, self._names = reader, facts, names

    def foreign_bases(self, cls: Symbol) -> set[str]:
        """The names of the bases that there are no facts about."""
        bases = self._names.mro(cls)
        return {base.last_name for base in bases if not self._facts.covers(base.module)}

    def is_member(self, address: Symbol) -> bool:
        """Whether something is there at run time. An `InitVar` without a default isn't."""
        found = address if self._facts.has(address) else self._names.find(address)
        if found is None or found == UNKNOWN:
            return False
        return self.marker(found) != "InitVar" or self._facts.read(found, _IS_SET)

    @remembered(in_a_cycle=())
    def abstract_methods(self, cls: Symbol) -> tuple[str, ...]:
        """Those that the class itself declares."""
        return tuple(
            name
            for name in self._facts.members(cls)
            if "abstractmethod" in self._facts.decorators(cls.child(name))
        )

    @remembered(in_a_cycle=())
    def stubs(self, cls: Symbol) -> tuple[str, ...]:
        """The class's methods that only raise `NotImplementedError`."""
        facts = self._facts
        return tuple(name for name in facts.members(cls) if facts.is_stub(cls.child(name)))

    def is_overridable(self, cls: Symbol) -> bool:
        """Whether `register_oot` takes effect under the class's name."""
        if self._facts.kind(cls) != "class":
            return False
        return any(
            base.name in ("CustomOp", "PluggableLayer") or base == UNKNOWN
            for base in self._names.mro(cls)[1:]
        )

    def is_enum(self, cls: Symbol) -> bool:
        return not _ENUM_BASES.isdisjoint(self.foreign_bases(cls))

    def enum_members(self, cls: Symbol) -> tuple[str, ...]:
        public = (name for name in self._facts.members(cls) if not name.startswith("_"))
        return tuple(name for name in public if self._facts.default(cls.child(name)))

    def fields(self, cls: Symbol) -> tuple[str, ...]:
        """A record's fields, with those it inherits."""
        is_typed_dict = "TypedDict" in self.foreign_bases(cls)
        found = (
            base.child(name)
            for base in reversed(self._names.mro(cls))
            if is_typed_dict or self.record_kind(base)
            for name in self._facts.own_fields(base)
        )
        kept = (field for field in found if self.marker(field) not in ("ClassVar", "KW_ONLY"))
        return tuple(dict.fromkeys(field.last_name for field in kept))

    def marker(self, field: Symbol) -> str:
        """The outermost name of an annotation, such as `ClassVar` or `InitVar`."""
        return self._facts.read(field, _MARKER)

    @remembered(in_a_cycle=None)
    def record_kind(self, cls: Symbol) -> Literal["dataclass", "namedtuple", "struct"] | None:
        """How the class itself turns its fields into a constructor, if it does."""
        if not _DATACLASS_DECORATORS.isdisjoint(self._facts.decorators(cls)):
            return "dataclass"
        if any(base.rpartition(".")[2] == "NamedTuple" for base in self._facts.bases(cls)):
            return "namedtuple"
        return "struct" if "Struct" in self.foreign_bases(cls) else None

    @remembered(in_a_cycle=None)
    def constructor(self, cls: Symbol) -> tuple[str, ...] | None:
        """The parameters of `__init__`, with `self`. None if they can't be read."""
        return self.constructor_among(self._names.mro(cls))

    def constructor_among(self, classes: tuple[Symbol, ...]) -> tuple[str, ...] | None:
        facts = self._facts
        for place, base in enumerate(classes):
            if not facts.covers(base.module):
                return None
            if facts.has(init := base.child("__init__")):
                return self._written_constructor(init, classes[place + 1 :])
            if self.record_kind(base) and facts.read(base, _CLASS_INIT) is not False:
                return self._generated_constructor(base)
            if facts.has(base.child("__new__")) and not self._names.member(base, "__init__"):
                return None
        return ("self",)

    def _written_constructor(
        self, init: Symbol, later_classes: tuple[Symbol, ...]
    ) -> tuple[str, ...] | None:
        params = self._facts.params(init)
        if params and [*map(parameter_name, params[1:])] == ["*args", "**kwargs"]:
            later = self.constructor_among(later_classes)
            if later and len(later) > 1:  # it only passes them on
                return later
        return None if self._facts.varies(init) else params

    def _generated_constructor(self, cls: Symbol) -> tuple[str, ...] | None:
        fields: dict[str, _Parameter | None] = {}
        for base in reversed(self._names.mro(cls)):
            if not self._facts.covers(base.module):
                if base.last_name not in ("NamedTuple", "Struct"):
                    return None  # it may bring fields of its own
            elif self.record_kind(base):
                fields.update(self._own_parameters(base))
        taken = [field for field in fields.values() if field is not None]
        params = ["self", *(field.text for field in taken if not field.is_keyword_only)]
        if keywords := [field.text for field in taken if field.is_keyword_only]:
            params += ["*", *keywords]
        return tuple(params)

    def _own_parameters(self, cls: Symbol) -> dict[str, _Parameter | None]:
        """Each of the class's own fields as a parameter, or None if it is none."""
        facts = self._facts
        parameters: dict[str, _Parameter | None] = {}
        is_keyword_only = bool(facts.read(cls, _CLASS_KW_ONLY))
        for name in facts.own_fields(cls):
            field = cls.child(name)
            marker = self.marker(field)
            if marker == "KW_ONLY":
                is_keyword_only = True
            elif marker == "ClassVar" or facts.read(field, _FIELD_INIT) is False:
                parameters[name] = None
            else:
                text = f"{name}: {facts.annotation(field) or '...'}"
                if default := self._default(cls, name):
                    text += f" = {default}"
                own = facts.read(field, _FIELD_KW_ONLY)
                parameters[name] = _Parameter(text, is_keyword_only if own is None else own)
        return parameters

    def _default(self, cls: Symbol, name: str) -> str | None:
        """A dataclass takes any class attribute of the name, even an inherited one."""
        owners = self._names.mro(cls) if self.record_kind(cls) == "dataclass" else (cls,)
        for owner in owners:
            if self._facts.kind(owner.child(name)) == "def":
                return "..."
            if default := self._facts.default(owner.child(name)):
                return default
        return None
