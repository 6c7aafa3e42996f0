"""Read a pickle that can name no code but the classes of some records."""

import io
import pickle
import sys
from typing import Any

_OUR_MODULES = f"{__name__.partition('.base.')[0]}."


def unpickled(data: bytes, kinds: tuple[type, ...]) -> Any:
    """It builds plain data, and those of our own classes that are or derive from `kinds`."""
    unpickler = _Unpickler(io.BytesIO(data))
    unpickler.kinds = kinds
    return unpickler.load()


class _Unpickler(pickle.Unpickler):
    kinds: tuple[type, ...]

    def find_class(self, module: str, name: str) -> type:
        """It imports nothing, and gives no function and no class of another package."""
        is_ours = module.startswith(_OUR_MODULES) and module in sys.modules
        found = vars(sys.modules[module]).get(name) if is_ours else None
        if isinstance(found, type) and found.__module__ == module and issubclass(found, self.kinds):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is no record.")
