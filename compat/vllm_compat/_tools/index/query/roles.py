"""What vLLM asks of a class that plays a role for it, and which models it has."""

from collections.abc import Iterator

from ..model.facts import ARCHITECTURES, USES, Call, Fact
from ..model.roles import ALIAS, ANY_MODEL, ONLY_HOME, TypeUse
from ..model.symbols import Symbol
from .names import Names
from .reader import Reader, remembered
from .subjects import Subjects


class Roles:
    def __init__(self, reader: Reader, names: Names) -> None:
        self.reader, self._index, self._names = reader, reader.index, names
        self._subjects = Subjects(reader)
        self._with_uses = self._index.knowing(Fact.ROLES)
        self._with_models = self._index.knowing(Fact.MODELS)

    @remembered(in_a_cycle=None)
    def uses_of(self, cls: Symbol) -> tuple[TypeUse, ...] | None:
        """On values that are declared to be of this very class. None if that isn't known.

        Only a class with an heir in vLLM, an abstract class and a protocol have any.
        """
        if not self.reader.is_among(self._with_uses):
            return None
        keys = [key.split(" ") for key in self._subjects.keys_about(USES, cls.last_name)]
        names = [cls.last_name, *(words[2] for words in keys if words[1] == ALIAS)]
        return tuple(use for name in names for use in self._uses(name, cls))

    @remembered(in_a_cycle=None)
    def model_uses(self) -> tuple[TypeUse, ...] | None:
        """On values that are named as models or as their classes. A probe is a conditional read."""
        return tuple(self._uses(ANY_MODEL, None)) if self.reader.is_among(self._with_uses) else None

    def _uses(self, name: str, cls: Symbol | None) -> Iterator[TypeUse]:
        for key in self._subjects.keys_about(USES, name):
            _, home, member, *shape = key.split(" ")
            if home == ONLY_HOME or (home != ALIAS and self._names.find(Symbol(home, name)) == cls):
                is_conditional, is_inferred, user = self._subjects.value(USES, key)
                call = Call.of_shape(member, shape) if shape else None
                yield TypeUse(
                    member, call, Symbol.parse(user), bool(is_conditional), bool(is_inferred)
                )

    def knows_architectures(self) -> bool:
        return self.reader.is_among(self._with_models)

    def architectures(self) -> list[str]:
        """Those that the registry has in any release."""
        return sorted(self._index.keys(ARCHITECTURES))

    def architecture(self, name: str) -> Symbol | None:
        """The class that the registry has under the name."""
        address = self._subjects.value(ARCHITECTURES, name)
        return Symbol.parse(address) if address else None
