"""Give a worker both of a step's calls on 0.11.0, whose engine makes only the first."""

import copy
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .hooks import intercept


@dataclass(frozen=True)
class GrammarOutput:
    """As vLLM's from 0.11.1: the constrained requests, in the order of their rows in the mask."""

    structured_output_request_ids: list[str]
    grammar_bitmask: Any


class _NotesReads:
    """Mixed into a step that has a mask, since a backend may apply that mask by itself."""

    was_mask_read = False

    @property
    def grammar_bitmask(self) -> Any:
        self.was_mask_read = True
        return vars(self)["grammar_bitmask"]

    @grammar_bitmask.setter
    def grammar_bitmask(self, mask: Any) -> None:
        vars(self)["grammar_bitmask"] = mask

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is vLLM's own class again, and whoever gets it may read the mask."""
        self.was_mask_read = True
        return object.__new__, (type(self).__bases__[1],), vars(self)


@functools.cache
def _noting_reads(cls: type) -> type:
    return type(cls.__name__, (_NotesReads, cls), {})


class Step:
    """The step that `execute_model` is running."""

    def __init__(self, scheduler_output: Any) -> None:
        self.output = scheduler_output
        self.grammar: GrammarOutput | None = None
        if scheduler_output.grammar_bitmask is not None:
            places = scheduler_output.structured_output_request_ids
            req_ids = sorted(places, key=places.get)
            self.grammar = GrammarOutput(req_ids, scheduler_output.grammar_bitmask)
            self.output = copy.copy(scheduler_output)
            self.output.__class__ = _noting_reads(scheduler_output.__class__)

    def has_unread_grammar(self) -> bool:
        return self.grammar is not None and not self.output.was_mask_read


def split_steps(worker: Any) -> None:
    intercept(worker, "execute_model", _execute_and_sample)


def _execute_and_sample(worker: Any, execute: Callable[..., Any], scheduler_output: Any) -> Any:
    step = worker._compat_step = Step(scheduler_output)
    output = execute(step.output)
    if output is None and scheduler_output.total_num_scheduled_tokens:
        return worker.sample_tokens(step.grammar)
    return output
