"""The release under test, from the installer's records and not from the code being tested."""

from importlib import metadata

from packaging.specifiers import SpecifierSet

RELEASE = metadata.version("vllm")


def release_in(spec):
    return RELEASE in SpecifierSet(spec)
