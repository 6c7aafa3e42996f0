"""What the command and the engines' processes tell each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from .settings import VerifySettings

Status = Literal["passed", "failed", "refused"]
PASSED: Status = "passed"
FAILED: Status = "failed"
REFUSED: Status = "refused"

Logprobs = Mapping[int, float]


@dataclass(frozen=True, kw_only=True)
class Launch:
    """An engine to start."""

    model: str
    vocabulary_size: int
    arguments: Mapping[str, object]
    environment: Mapping[str, str]
    salt: str
    """It changes every prompt. Empty unless a store may hold the usual ones."""
    is_server: bool
    has_engine: bool
    log: Path
    settings: VerifySettings
    folder: Path
    """For scratch files. It lasts as long as the run."""
    recorded: Mapping[str, Any]
    """With --against, what each scenario kept, by its name."""


@dataclass(frozen=True, kw_only=True)
class Traits:
    """The settings of a running engine, after the backend has had its say."""

    platform: str
    dtype: str
    block_size: int
    max_model_len: int
    max_num_seqs: int
    has_chunked_prefill: bool
    has_prefix_caching: bool
    is_async: bool
    has_own_scheduler: bool
    num_experts: int
    is_pooling: bool = False


@dataclass(frozen=True, kw_only=True)
class Sample:
    """One request and its answer, to be held against the reference."""

    label: str
    prompt: Sequence[int]
    tokens: Sequence[int]
    length: int | None
    """The number of tokens that were asked for. None for a request that was aborted."""
    temperature: float = 0.0
    top_k: int = 1
    """0 for all tokens."""
    top_p: float = 1.0
    min_p: float = 0.0
    repetition_penalty: float = 1.0
    frequency_penalty: float = 0.0
    presence_penalty: float = 0.0
    stops: Sequence[int] = ()
    min_tokens: int = 0
    bias: Mapping[int, float] = field(default_factory=dict)
    allowed: Sequence[int] | None = None
    logprobs: Sequence[Logprobs] = ()
    prompt_logprobs: Sequence[Logprobs] = ()
    """For each token of the prompt but the first."""
    num_cached_tokens: int = 0
    model: str | None = None
    """The folder of the model that must give these tokens, if that isn't the engine's."""


@dataclass(frozen=True)
class Evidence:
    """What a scenario saw. A wrong token fails it, whatever the status here."""

    status: Status
    account: str
    samples: Sequence[Sample] = ()
    details: Any = None
    """For the scenario's own `judge`."""
    kept: Any = None
    """JSON for the record, which the scenario's `compare` holds another release to."""
    log: str = ""
    """What was logged as it failed. A traceback there leads to the line at fault."""


@dataclass(frozen=True)
class Raised:
    traceback: str
    is_selective: bool = False
    """Whether the engine then admitted requests that ask for less than those that it rejected."""
    had_options: bool = False
    """Whether any of the latest requests asked for more than greedy tokens."""
