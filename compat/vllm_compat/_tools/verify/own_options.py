"""The key `requests`: tables of `SamplingParams` options that switch a plugin on."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..._core.errors import UsageError
from ..project.keys import Kind

TABLES = Kind(
    "a list of tables",
    lambda value: isinstance(value, list) and all(isinstance(each, dict) for each in value),
)
_SET_BY_THE_SCENARIO = ("n", "logprobs", "ignore_eos")
_MOST_TOKENS, _LONGEST_ENDING = 160, 64  # with the rest of a prompt, they fit the least context


def check_requests(requests: Sequence[Mapping[str, Any]]) -> None:
    for entry, options in enumerate(requests, 1):
        if problem := _problem(options):
            raise UsageError(f"In entry {entry} of requests, {problem}.")


def _problem(options: Mapping[str, Any]) -> str | None:
    if fixed := [name for name in _SET_BY_THE_SCENARIO if name in options]:
        return f"{fixed[0]} can't be set, since the scenario sets it"
    length, ending = options.get("max_tokens", 1), options.get("prompt_ends_with", [])
    if type(length) is not int or not 0 < length <= _MOST_TOKENS:
        return f"max_tokens must be from 1 to {_MOST_TOKENS}"
    is_tokens = isinstance(ending, list) and all(type(each) is int and each >= 0 for each in ending)
    if not is_tokens or len(ending) > _LONGEST_ENDING:
        return f"prompt_ends_with must be a list of at most {_LONGEST_ENDING} token ids"
    if not options.keys() - {"max_tokens", "prompt_ends_with"}:
        return "no option switches the plugin on, as extra_args would"
    return None
