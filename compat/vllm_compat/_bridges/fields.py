"""Read and write a field under any of the names that it has had."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

from .._core.errors import MissingAttributeError, UnknownVersionError, UnsupportedError, UsageError
from .._core.probes import MISSING, getattr_first
from .._core.signatures import is_neutral
from .._core.version import constant_for_dynamo, installed_label, vllm_version
from .drift import Row, Verdict, holds_here, note_on, note_on_heir, rows_in, where_lacking
from .members import Members, Step


def get_field(obj: object, path: str, *, default: Any = MISSING) -> Any:
    """The value at a dotted path such as "cache_config.block_size", in any release's spelling.

    Use it in place of `getattr` or a version check, for a field, attribute or method that vLLM has
    renamed, or moved to another config. It reads the name that vLLM acts on, even where the old one
    stays as a dead twin. For a moved field, start from an object that holds both configs, such as
    the `VllmConfig`.

    A field that this release lacks gives your `default`. Without one it raises
    `MissingAttributeError`, unless the release is known by test to act as if it held one value.

        mode = get_field(vllm_config, "compilation_config.mode")  # `level` on 0.11.0
        binds = get_field(vllm_config, "parallel_config.numa_bind", default=False)
    """
    value = _read(obj, path, default)
    if value is MISSING:
        raise _missing(obj, path)
    return value


def set_field(obj: object, path: str, value: object) -> None:
    """Set the field that `get_field` reads, and each live copy of it.

    Use it in place of an assignment to a field that vLLM has renamed or moved, which would add an
    attribute that nothing reads. A field that this release lacks raises `MissingAttributeError`. If
    the release is known to act as if the field held one value, that value is accepted, and any
    other raises `UnsupportedError`.

        set_field(vllm_config, "model_config.max_model_len", 64)  # 0.11.0 keeps it in two configs
    """
    if not _write(obj, path, value):
        raise _missing(obj, path)


def _read(obj: object, path: str, own_default: Any) -> Any:
    step = _step(obj if isinstance(obj, type) else type(obj), path)
    names, rest, moved, read_as, default, _, _, feeders = step
    for name in names:
        value = getattr(obj, name, MISSING)
        if value is not MISSING:
            if feeders and name == names[0]:
                _check_is_settled(obj, step, value)
            break
    else:
        value = getattr(obj, read_as, MISSING) if read_as else MISSING
    if rest and value is not MISSING:
        value = _read(value, rest, MISSING if moved else own_default)
    if value is not MISSING:
        return value
    if moved:
        value = _follow(obj, moved)
    elif default is not MISSING and own_default is MISSING:
        return default.copy() if isinstance(default, (list, dict)) else default
    elif names:
        getattr_first(obj, *names, default=None)  # a property that fails is a fault, not an absence
    return own_default if value is MISSING else value


def _write(obj: object, path: str, value: object) -> bool:
    step = _step(obj if isinstance(obj, type) else type(obj), path)
    if step.copy and _write_copies(obj, path, step.copy, value):
        return True
    name = next((each for each in step.names if hasattr(obj, each)), None)
    if name is not None and not step.rest:
        if step.start:
            raise _out_of_reach(obj, name, step.start)
        if step.feeders and name == step.names[0]:
            _silence_feeders(obj, step)
        setattr(obj, name, value)
        return True
    if name is not None and _write(getattr(obj, name), step.rest, value):
        return True
    if step.moved and _follow(obj, step.moved) is not MISSING:
        owner, last = _place(obj, step.moved)
        setattr(owner, last, value)
        return True
    if step.default is MISSING:
        return False
    if not is_neutral(value, step.default):
        raise UnsupportedError(
            f"{_label(obj)} has no {path!r} in {installed_label()}, which acts as if it were "
            f"{step.default!r}. {note_on(Members.of(_class_of(obj).__mro__).rows(path))}"
        )
    return True


def _write_copies(obj: object, path: str, copy: str, value: object) -> bool:
    """Only what an object itself stores is a copy, so this needs no version."""
    places = [_place(obj, each) for each in (path, copy)]
    if places[0][0] is None:
        return False
    stored = [(owner, name) for owner, name in places if name in getattr(owner, "__dict__", ())]
    for owner, name in stored:
        setattr(owner, name, value)
    return bool(stored)


def _place(obj: object, path: str) -> tuple[Any, str]:
    """The object that holds a path's last name, and that name."""
    owner_path, _, name = path.rpartition(".")
    return (_follow(obj, owner_path) if owner_path else obj), name


def _out_of_reach(obj: object, name: str, start: str) -> UnsupportedError:
    where = f"in {installed_label()}" if _is_version_known() else "in some releases"
    return UnsupportedError(
        f"Another config holds a live copy of {_label(obj)}.{name} {where}, and it can't be "
        f"reached from here. To set both, start from a {start}."
    )


def _check_is_settled(obj: object, step: Step, value: object) -> None:
    for feeder in () if isinstance(obj, type) else step.feeders:
        if getattr(obj, feeder.name, feeder.idle) not in (feeder.idle, value):
            raise UnsupportedError(
                f"This {_label(obj)} was given the deprecated {feeder.name!r}, from which "
                f"{installed_label()} may yet work out {step.names[0]!r}. Give the value with "
                "set_field(), or under the newer name."
            )


def _silence_feeders(obj: object, step: Step) -> None:
    """Otherwise vLLM would later put their value in the place of the one being written."""
    active = [each for each in step.feeders if getattr(obj, each.name, each.idle) != each.idle]
    for feeder in active:
        if not feeder.is_sure:
            raise UnsupportedError(
                f"{_label(obj)}.{feeder.name} overrides {step.names[0]!r} only in some releases. "
                "Set VLLM_VERSION to the one that this build acts as."
            )
    for feeder in active:
        setattr(obj, feeder.name, feeder.idle)


def _follow(obj: object, path: str) -> Any:
    for name in path.split("."):
        obj = getattr(obj, name, MISSING)
    return obj


@constant_for_dynamo
def _step(cls: type, path: str) -> Step:
    return _known_step(cls, path)


@functools.cache
def _known_step(cls: type, path: str) -> Step:
    if not isinstance(path, str) or not all(map(str.isidentifier, path.split("."))):
        raise UsageError(f"{path!r} is not a path such as 'cache_config.block_size'.")
    name = path.partition(".")[0]
    fields = getattr(cls, "__dataclass_fields__", {})
    field = fields.get(name)
    is_init_var = field is not None and isinstance(field.type, dataclasses.InitVar)
    step = Members.of(cls.__mro__).step(
        path, is_init_var=is_init_var, has=lambda each: each in fields or hasattr(cls, each)
    )
    return step._replace(default=MISSING) if hasattr(cls, name) else step


def _missing(obj: object, path: str) -> MissingAttributeError:
    """About the first name of the path that isn't there."""
    walked = _label(obj)
    for name in path.split("."):
        value = _read(obj, name, MISSING)
        if value is MISSING:
            break
        obj, walked = value, f"{walked}.{name}"
    else:
        return MissingAttributeError(f"{walked} can be read in {installed_label()}, but not set.")
    if obj is None:
        return MissingAttributeError(f"{walked} is None, so it has no {name!r}.")
    rows = Members.of(_class_of(obj).__mro__).rows(name)
    sentences = [f"{walked} has no {name!r} in {installed_label()}.", note_on(rows)]
    sentences += [
        f"It belongs to another config there, so start from a {row.value}."
        for row in rows
        if row.verdict is Verdict.ELSEWHERE
    ]
    for row in rows_in(rows, holds_here):
        sentences.append(note_on_heir(row))
        if row.verdict is Verdict.TWIN and hasattr(obj, name):
            sentences.append("The name is still there, but vLLM neither sets nor reads it.")
        elif row.verdict is Verdict.DEFAULT and not _is_version_known():
            sentences.append("Set VLLM_VERSION, so that its default can be given.")
        elif row.verdict is Verdict.DECLARED:
            sentences.append(
                f"vLLM {_arrival(rows, row)} declares the default {row.value}, but earlier "
                "releases may act otherwise."
            )
    sentences.append("If you know the value that holds here, pass default= to get_field().")
    return MissingAttributeError(" ".join(dict.fromkeys(filter(None, sentences))))


def _arrival(rows: Sequence[Row], row: Row) -> str:
    """The release that ends a lack, which may take several rows."""
    for each in where_lacking(rows):
        if each.since == row.until:
            row = each
    return row.until


def _is_version_known() -> bool:
    try:
        vllm_version()
    except UnknownVersionError:
        return False
    return True


def _class_of(obj: object) -> type:
    return obj if isinstance(obj, type) else type(obj)


def _label(obj: object) -> str:
    return _class_of(obj).__name__
