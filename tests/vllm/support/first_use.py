"""The smallest use of each shim that the example backend does without, for `test_specs.py`."""

USES = []


def first_use(function):
    """The function gets the core of a running engine. It needn't get further than the probe."""
    USES.append(function)
    return function
