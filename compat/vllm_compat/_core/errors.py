"""The library's exceptions."""


class CompatError(Exception):
    """Base of every error that this library raises."""


class UnknownVersionError(CompatError):
    """The installed vLLM's release can't be told."""


class UsageError(CompatError, ValueError):
    """An argument given to this library is malformed, whatever vLLM is installed."""


class UnsupportedError(CompatError):
    """The installed vLLM can't do what was asked, and it can't be emulated."""


class MissingNameError(CompatError, ImportError):
    """A module or name is at none of the addresses that were tried."""


class MissingAttributeError(CompatError, AttributeError):
    """An object has none of the attributes that were tried."""


class CircularImportError(CompatError):
    """A module is still being imported, so it is too early to tell what it defines.

    Not an ImportError, or `except ImportError` would take it for a missing name.
    """


class PatchError(CompatError):
    """A patch can't be applied. Not an ImportError, although an import may raise it."""
