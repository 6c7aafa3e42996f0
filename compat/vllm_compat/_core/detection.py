"""Find which vLLM would be imported, and read its version, without importing it."""

import ast
import importlib.util
import os
import sys
import warnings
from pathlib import Path

from packaging.version import InvalidVersion, Version

from .errors import UnknownVersionError
from .releases import without_suffixes

_SET_IT = "or set VLLM_VERSION to the release whose API it has."


def detect_version() -> Version:
    """The installed build's version, with all its suffixes."""
    override = os.environ.get("VLLM_VERSION", "").strip()
    if not override:
        return installed_version()
    try:
        version = Version(override)
    except InvalidVersion:
        raise UnknownVersionError(
            f"VLLM_VERSION={override!r} is not a version. "
            "Set it to a release such as 0.19.1, or unset it."
        ) from None
    try:
        installed = without_suffixes(installed_version())
    except UnknownVersionError:
        return version
    if not installed.is_devrelease and installed != without_suffixes(version):
        warnings.warn(
            f"VLLM_VERSION={override} contradicts the installed vLLM {installed}. "
            "Version checks follow VLLM_VERSION; shims follow the installed code.",
            RuntimeWarning,
            stacklevel=3,
        )
    return version


def package_directory() -> Path | None:
    """The folder of the `vllm` package that an import would give."""
    loaded = sys.modules.get("vllm")
    if loaded is not None:
        origin = vars(loaded).get("__file__")
    else:
        spec = importlib.util.find_spec("vllm")
        # A bare folder named vllm is a namespace package, and has no origin.
        origin = spec.origin if spec else None
    return Path(origin).parent if origin else None


def reported_version(package: Path) -> str:
    """What the vLLM in this folder calls itself: "dev" when it was never built."""
    return _from_version_file(package) or _from_distribution(package) or "dev"


def version_origin(package: Path | None) -> str:
    """Where `detect_version` gets its answer from, in words."""
    if package is None or os.environ.get("VLLM_VERSION", "").strip():
        return "VLLM_VERSION"
    if text := _from_version_file(package):
        return f"__version__ = {text!r} in the package"
    return "the metadata of the distribution that installed it"


def installed_version() -> Version:
    """As `detect_version`, whatever VLLM_VERSION says."""
    text = _version_text()
    try:
        version = Version(text)
    except InvalidVersion:
        raise UnknownVersionError(
            f"vLLM reports its version as {text!r}, as a source tree that was never built does. "
            f"Install it with pip, {_SET_IT}"
        ) from None
    # Without tags setuptools-scm counts from 0.0, which gives 0.1.devN.
    if (version.is_devrelease and version.release[:2] <= (0, 1)) or not any(version.release):
        raise UnknownVersionError(
            f"vLLM reports its version as {text!r}: it was built from a clone without tags. "
            f"Run `git fetch --tags` there and build again, {_SET_IT}"
        )
    return version


def _version_text() -> str:
    loaded = sys.modules.get("vllm")
    own = vars(loaded).get("__version__") if loaded is not None else None
    if isinstance(own, str) and own != "dev":
        return own
    package = package_directory()
    if package is not None:
        return reported_version(package)
    if own == "dev":
        return "dev"
    raise UnknownVersionError(
        f"vLLM is not installed for {sys.executable}. "
        "Install it, or set VLLM_VERSION to the release to assume."
    )


def _from_version_file(package: Path) -> str | None:
    # Builds write _version.py; some forks put a literal in one of the others instead.
    for name in ("_version.py", "version.py", "__init__.py"):
        path = package / name
        try:
            statements = ast.parse(path.read_bytes()).body
        except FileNotFoundError:
            continue
        except (OSError, SyntaxError, ValueError) as error:
            raise UnknownVersionError(
                f"Can't read vLLM's version from {path}: {error}. Reinstall vLLM, {_SET_IT}"
            ) from error
        for statement in statements:
            match statement:
                case ast.Assign(targets=targets, value=ast.Constant(value=str(text))):
                    pass
                case ast.AnnAssign(target=target, value=ast.Constant(value=str(text))):
                    targets = [target]
                case _:
                    continue
            if any(isinstance(t, ast.Name) and t.id == "__version__" for t in targets):
                return text
    return None


def _from_distribution(package: Path) -> str | None:
    """The version of whichever distribution installed this very folder."""
    from importlib import metadata

    for distribution in metadata.distributions(path=[str(package.parent)]):
        record = (distribution.read_text("RECORD") or "").splitlines()
        if any(row.startswith("vllm/__init__.py,") for row in record):
            return distribution.version
    return None
