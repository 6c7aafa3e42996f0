"""What to verify, and how: `[tool.vllm-compat.verify]`, under the command's flags."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._core.errors import UsageError
from ..project.environments import LOCAL_ONLY
from ..project.keys import BOOLEAN, STRING, STRINGS, TABLE, TABLE_OF_STRINGS, Kind, check_keys
from .own_options import TABLES, check_requests
from .parser_settings import ParserSettings, parsers_from

MAX_MODEL_LEN = 512
_LEAST_MODEL_LEN = 256
TINY_MODELS = ("llama", "qwen2", "qwen3", "qwen2_moe", "exaone4")
TOLERANCES = {"float32": 0.002, "float16": 0.1, "bfloat16": 0.5}
"""In logits. Each is some times the largest error of a sound backend on the tiny models."""
OFFLINE = {**LOCAL_ONLY, "HF_HUB_OFFLINE": "1"}

_NUMBER = Kind("a number", lambda value: type(value) in (int, float))  # so not a bool
_KINDS = {
    "model": STRING,
    "dtype": STRING,
    "tolerance": _NUMBER,
    "timeout": _NUMBER,
    "scenarios": STRINGS,
    "skip": STRINGS,
    "engine-args": TABLE,
    "env": TABLE_OF_STRINGS,
    "requests": TABLES,
    "host": BOOLEAN,
    "plugins": STRINGS,
    "against": STRING,
    "parsers": TABLE,
}
_OWN_ARGUMENTS = {
    "model": "Use --model.",
    "dtype": "Use --dtype.",
    "host": "The server is on the loopback address.",
    "port": "The server takes a free port.",
}


@dataclass(frozen=True, kw_only=True)
class VerifySettings:
    model: str = "llama"
    dtype: str = "float32"
    tolerance: float | None = None
    timeout: float = 300.0
    scenarios: Sequence[str] = ()
    """Empty for all of them."""
    skip: Sequence[str] = ()
    engine_args: Mapping[str, object] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    requests: Sequence[Mapping[str, Any]] = ()
    """For the scenario own-requests."""
    host: bool = False
    plugins: Sequence[str] | None = None
    """Entry points whose code must run. None for those that the project declares."""
    against: str | None = None
    parsers: ParserSettings | None = None

    def __post_init__(self) -> None:
        if self.dtype not in TOLERANCES:
            raise UsageError(f"The dtype must be one of {', '.join(TOLERANCES)}.")
        if self.tolerance is not None and not 0 <= self.tolerance < math.inf:
            raise UsageError("The tolerance must be a number from 0 up.")
        if not 0 < self.timeout <= 86400:
            raise UsageError("The timeout must be more than 0 seconds, and at most a day.")
        for name in self.engine_args:
            if name in _OWN_ARGUMENTS:
                raise UsageError(f"The engine argument {name} can't be set. {_OWN_ARGUMENTS[name]}")
        context = self.engine_args.get("max_model_len")
        if isinstance(context, int) and 0 <= context < _LEAST_MODEL_LEN:
            raise UsageError(f"The scenarios need a max_model_len of at least {_LEAST_MODEL_LEN}.")
        check_requests(self.requests)
        if fixed := sorted(OFFLINE.keys() & self.env.keys()):
            raise UsageError(f"{fixed[0]} can't be set, since it keeps vLLM off the network.")

    @property
    def is_from_a_config(self) -> bool:
        """Whether the model is a tiny checkpoint, made from a config.json."""
        return self.model.endswith(".json")

    @property
    def asks_for_quantisation(self) -> bool:
        return bool(self.engine_args.get("quantization"))

    @property
    def chosen_tolerance(self) -> float:
        """Never by the engine's dtype, or a backend could loosen its own test."""
        return TOLERANCES[self.dtype] if self.tolerance is None else self.tolerance


def from_table(table: Mapping[str, Any], where: str, root: Path) -> VerifySettings:
    check_keys(table, _KINDS, where)
    values = {key.replace("-", "_"): value for key, value in table.items()}
    if "parsers" in table:
        inner = where.replace(".verify]", ".verify.parsers]", 1)
        values["parsers"] = parsers_from(table["parsers"], root, inner)
    arguments = values.pop("engine_args", {})
    named = {name.replace("-", "_"): value for name, value in arguments.items()}
    return VerifySettings(**values, engine_args=named)
