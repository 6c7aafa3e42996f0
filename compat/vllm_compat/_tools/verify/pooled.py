"""What a pooling model gives, and when two such outputs agree.

An output's size is arbitrary, so a tolerance counts in the root mean square of the right values.
On the tiny models, that is about one logit.
"""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

TOKEN_LEVEL_TASKS = ("token_classify", "token_embed")
OLD_TOKEN_LEVEL_TASK = "encode"
"""Both of those, on 0.11.0."""
_NUM_KEPT_VALUES, _DIGITS = 48, 7
_ROUNDING = 1e-5


@dataclass(frozen=True)
class Output:
    shape: Sequence[int]
    values: Sequence[float]


Outputs = Mapping[str, Output]
"""By the request's label."""


def first_difference(right: Outputs, got: Outputs, tolerance: float) -> str | None:
    """`got` may lack some of the requests."""
    values = [value for each in right.values() for value in each.values]
    # Over all the requests, since a lone score may be near zero.
    margin = tolerance * math.sqrt(sum(value**2 for value in values) / max(len(values), 1))
    for label, output in got.items():
        shape, right_shape = tuple(output.shape), tuple(right[label].shape)
        if shape != right_shape:
            return f"the output of {label!r} should have the shape {right_shape}, and has {shape}"
        for expected, value in zip(right[label].values, output.values, strict=True):
            if not abs(value - expected) <= margin:  # also for NaN
                return f"a value of {label!r} should be {expected:.5g}, and is {value:.5g}"
    return None


def worthless(outputs: Outputs) -> str | None:
    """Why these would prove nothing in a record."""
    for label, output in outputs.items():
        if not all(map(math.isfinite, output.values)):
            return f"the output of {label!r} has a value that isn't finite"
    if len({value for each in outputs.values() for value in each.values}) < 2:
        return "every value is the same"
    if len({tuple(each.values) for each in outputs.values()}) < 2:
        return "every prompt has the same output"
    return None


def to_keep(by_task: Mapping[str, Outputs], *, may_lack_rows: bool) -> dict[str, Any]:
    """`may_lack_rows` is for a release that offers token-level tasks only on some engines."""
    tasks = {
        task: {label: vars(_sampled(each)) for label, each in outputs.items()}
        for task, outputs in by_task.items()
    }
    return {"tasks": tasks, "may_lack_rows": may_lack_rows}


def _sampled(output: Output) -> Output:
    count = len(output.values)
    draws = random.Random(count)  # only `random` gives the same numbers on every Python
    places: Sequence[int] = range(count)
    if count > _NUM_KEPT_VALUES:
        places = [int(draws.random() * count) for _ in range(_NUM_KEPT_VALUES)]
    return Output(list(output.shape), [float(f"{output.values[p]:.{_DIGITS}g}") for p in places])


def difference_from_the_record(then: Any, now: Any, tolerance: float) -> str | None:
    """Both are from `to_keep`."""
    try:
        recorded, offered = _by_task(then, beside=now), _by_task(now, beside=then)
        optional = TOKEN_LEVEL_TASKS if now["may_lack_rows"] else ()
        lost = [task for task in recorded if task not in offered]
        if set(lost) - set(optional) or len(lost) == len(recorded):
            return f"The record has the task {lost[0]}, and the model has {', '.join(offered)}."
        for task in (each for each in recorded if each in offered):
            if wrong := first_difference(recorded[task], offered[task], tolerance + _ROUNDING):
                return f"The outputs aren't those of the record. For the task {task}, {wrong}."
    except (LookupError, TypeError, ValueError, AttributeError):
        return "The record's pooled outputs are damaged. Record again."
    return None


def _by_task(kept: Any, *, beside: Any) -> dict[str, Outputs]:
    """The old task takes the name that it has in the other run."""
    successors = (task for task in TOKEN_LEVEL_TASKS if task in beside["tasks"])
    names = {OLD_TOKEN_LEVEL_TASK: next(successors, OLD_TOKEN_LEVEL_TASK)}
    return {
        names.get(task, task): {label: Output(**each) for label, each in outputs.items()}
        for task, outputs in kept["tasks"].items()
    }
