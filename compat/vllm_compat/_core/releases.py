"""Version strings as releases."""

from packaging.version import InvalidVersion, Version

from .errors import UsageError


def without_suffixes(version: Version) -> Version:
    """Drop local, post and rc suffixes, and keep the mark of a dev build."""
    dev = "" if version.dev is None else f".dev{version.dev}"
    return Version(version.base_version + dev)


def parse_release(text: str) -> Version:
    """A release as people type it: `0.19.1`, `v0.19.1`, `0.20`, `0.20.0rc1`."""
    if not isinstance(text, str):
        raise UsageError(f'A vLLM release is a string such as "0.20", not {text!r}.')
    try:
        version = Version(text)
    except InvalidVersion:
        raise UsageError(
            f"{text!r} is not a vLLM release such as '0.19.1'. "
            "For a range, use vllm_version_matches()."
        ) from None
    if version.is_devrelease:
        raise UsageError(
            f"{text!r} is a dev build, which is no release. "
            f"Use vllm_version_matches('=={version.base_version}')."
        )
    return without_suffixes(version)
