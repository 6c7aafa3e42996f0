"""The fields that vLLM declares in a record, with their defaults."""

import dataclasses
import inspect
from typing import Any, NamedTuple

from ..._bridges.drift import is_of_vllm
from ..._core.signatures import is_neutral


class Field(NamedTuple):
    owner: str
    """The name of the first class that declares it."""
    name: str
    default: Any
    """None for a field that has no default, since any other value of it may mean something."""

    @property
    def label(self) -> str:
        return f"{self.owner}.{self.name}"


def vllm_classes(cls: type) -> list[type]:
    return [each for each in cls.__mro__ if is_of_vllm(each)]


def vllm_fields(cls: type) -> list[Field]:
    """A field that a plugin's subclass adds isn't among them."""
    fields: dict[str, Field] = {}
    for base in reversed(vllm_classes(cls)):
        for name, default in _defaults(base).items():
            owner = fields[name].owner if name in fields else base.__name__
            fields[name] = Field(owner, name, default)
    return list(fields.values())


def is_at_default(value: object, default: object) -> bool:
    if default is None and isinstance(value, (list, tuple, dict, set)):
        return not value
    return is_neutral(value, default)


def _defaults(cls: Any) -> dict[str, Any]:
    if dataclasses.is_dataclass(cls):
        return {field.name: _default_of(field) for field in dataclasses.fields(cls)}
    if hasattr(cls, "__struct_fields__"):
        import msgspec  # vLLM has loaded it, or this would be no struct

        return {field.name: _default_of(field) for field in msgspec.structs.fields(cls)}
    if hasattr(cls, "_field_defaults"):
        return {name: cls._field_defaults.get(name) for name in cls._fields}
    return {}


def _default_of(field: Any) -> Any:
    if callable(field.default_factory):
        return field.default_factory()
    # Both libraries mark a lacking default and a lacking factory with one object.
    if field.default is field.default_factory:
        return None
    if inspect.ismethod(getattr(field.default, "get_default", None)):  # pydantic's Field()
        described = field.default
        return None if described.is_required() else described.get_default(call_default_factory=True)
    return field.default
