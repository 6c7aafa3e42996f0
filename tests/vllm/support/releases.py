"""The release under test, from the installer's records and not from the code being tested."""

import os
from importlib import metadata

from packaging.specifiers import SpecifierSet

RELEASE = metadata.version("vllm")


def release_in(spec):
    return RELEASE in SpecifierSet(spec)


# The slowest tests run on the oldest and the newest release, and wherever THOROUGH is set.
IS_THOROUGH = release_in("==0.11.0") or release_in(">=0.36") or bool(os.getenv("THOROUGH"))
