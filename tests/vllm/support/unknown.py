"""Give a record of vLLM's a field that no release has, as a newer release would.

    @refuses_unknown("requests", "NewRequestData")
    def test_an_unknown_field_of_a_new_request_is_refused():
        step = ...
        add_unknown_field(type(step.scheduled_new_reqs[0]))
        RequestTracker().update(scheduler_output=step)

The mark makes the test pass only if it ends in the shim's refusal of that field. It is collected
only on the `releases` that it is given.
"""

import dataclasses

import pytest

from vllm_compat._shims.common.declaration import forget_unknowns

FIELD = "from_a_newer_release"
CLAIMED = set()


def refuses_unknown(shim, *records, releases=">=0.11"):
    """A mark for a test, or for one `pytest.param` of it."""
    CLAIMED.update((shim, record) for record in records)
    return pytest.mark.refuses_unknown(shim=shim, releases=releases)


def add_unknown_field(cls, value=7):
    """Every instance of the dataclass then holds the value, in a field whose default is None."""
    added = dataclasses.make_dataclass("Newer", [(FIELD, object, dataclasses.field(default=None))])
    field = added.__dataclass_fields__[FIELD]
    field.init = False
    cls.__dataclass_fields__ = {**cls.__dataclass_fields__, FIELD: field}
    setattr(cls, FIELD, value)
    forget_unknowns()


def newer_class(cls):
    """For a struct or a named tuple, which can't be changed. Build it with `FIELD` set."""
    if hasattr(cls, "__struct_fields__"):
        import msgspec

        fields = [(FIELD, object, None)]
        return msgspec.defstruct(cls.__name__, fields, bases=(cls,), module=cls.__module__)
    import collections

    defaults = [*cls._field_defaults.values(), None]
    names = [*cls._fields, FIELD]
    return collections.namedtuple(cls.__name__, names, defaults=defaults, module=cls.__module__)
