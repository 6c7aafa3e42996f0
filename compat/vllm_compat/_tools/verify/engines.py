"""Start engines with the run's settings, each with a log of its own."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from .records import FAILED, REFUSED, Launch, Raised
from .refusals import is_refusal
from .results import Result
from .scenarios.scenario import Setup
from .settings import MAX_MODEL_LEN, VerifySettings
from .shelf import Shelf
from .starting import Line, Silence, Starter
from .stores import needs_fresh_prompts, with_scratch
from .tracebacks import first_cause

_SMALL_ENGINE = {
    "max_model_len": MAX_MODEL_LEN,
    "max_num_batched_tokens": MAX_MODEL_LEN,
    "max_num_seqs": 4,
    "block_size": 16,
}
_NO_REFUSAL = "(Only a special setting or option can be refused, at the start or at admission.)"


class Engines:
    def __init__(
        self,
        starter: Starter,
        settings: VerifySettings,
        *,
        shelf: Shelf,
        folder: Path,
        own_code: Sequence[Path],
        recorded: Mapping[str, object],
    ) -> None:
        self.settings, self.shelf, self.folder, self.own_code = settings, shelf, folder, own_code
        self._starter, self._recorded = starter, recorded

    def launch(self, setup: Setup, name: str, *, stage: str = "") -> Launch:
        """The engines of one name share a scratch folder. `stage` tells their logs apart."""
        settings, scratch = self.settings, self.folder / "scratch" / name
        model = self.shelf[setup.model or settings.model]
        arguments = {**_SMALL_ENGINE, "dtype": settings.dtype, **settings.engine_args}
        if model.stand_in_tokenizer:
            arguments.setdefault("tokenizer", model.stand_in_tokenizer)
        return Launch(
            model=model.path,
            vocabulary_size=model.vocabulary_size,
            arguments=with_scratch({**arguments, **setup.arguments}, scratch),
            environment=setup.environment,
            salt=str(scratch) if needs_fresh_prompts(settings) else "",
            is_server=setup.is_server,
            has_engine=setup.has_engine,
            log=fresh(self._starter.log.with_name(f"{name}{stage}.log")),
            settings=settings,
            folder=self.folder,
            recorded=self._recorded,
        )

    def started(self, launch: Launch) -> AbstractContextManager[Line]:
        """Only one runs at a time."""
        return self._starter.engine(launch)

    def refusal(self, name: str, text: str) -> Result | None:
        error = first_cause(text, self.own_code)
        if error is None or not is_refusal(error, self.own_code):
            return None
        return Result(name=name, status=REFUSED, account=str(error), error=error)

    def failure(self, name: str, answer: object, log: str) -> Result:
        own = answer.traceback if isinstance(answer, Raised) else ""
        error = first_cause(f"{log}\n{own}", self.own_code)
        causes = [answer.cause if isinstance(answer, Silence) else "", str(error or "")]
        if error and is_refusal(error, self.own_code):
            causes.append(_NO_REFUSAL)
        account = " ".join(filter(None, causes)) or own.strip().rpartition("\n")[2]
        return Result(name=name, status=FAILED, account=account, error=error)


def fresh(log: Path) -> Path:
    log.write_bytes(b"")
    return log


def text_of(log: Path, start: int = 0) -> str:
    return log.read_bytes()[start:].decode(errors="replace")
