"""A run's tiny checkpoint: as its record has it, or else as this release's model class asks."""

import time
from pathlib import Path

from .checkpoint.config import tiny_config, vocabulary_size
from .checkpoint.manifest import Manifest
from .checkpoint.writing import copy_remote_code, write_config, write_weights
from .engines import Engines, text_of
from .record.file import Checkpoint
from .records import Launch
from .results import Result
from .scenarios import BASIC
from .scenarios.scenario import Setup
from .shelf import Model


class TinyModel:
    def __init__(self, engines: Engines, recorded: Checkpoint | None) -> None:
        """It shelves a folder that has no weights yet."""
        self._engines, self._recorded = engines, recorded
        self._folder, settings = engines.folder / "checkpoint", engines.settings
        self._config = recorded.config if recorded else tiny_config(Path(settings.model))
        write_config(self._config, self._folder)
        if settings.engine_args.get("trust_remote_code"):
            copy_remote_code(Path(settings.model), self._folder)
        engines.shelf[settings.model] = Model(
            path=str(self._folder), vocabulary_size=vocabulary_size(self._config), reference=None
        )

    def add_weights(self) -> Checkpoint | Result:
        """Once vLLM is imported. A result is the basic scenario's failure."""
        manifest = self._recorded.manifest if self._recorded else self._manifest()
        if isinstance(manifest, Result):
            return manifest
        write_weights(manifest, self._folder)
        return Checkpoint(self._config, manifest)

    def _manifest(self) -> Manifest | Result:
        engines, started = self._engines, time.monotonic()
        launch = engines.launch(Setup(has_engine=False), "checkpoint")
        with engines.started(launch) as line:
            answer = line.answer(started, engines.settings.timeout)
            if answer is None:
                line.ask(_surveyed)
                answer = line.answer(started, engines.settings.timeout)
        if isinstance(answer, Manifest):
            return answer
        return engines.failure(BASIC.name, answer, text_of(launch.log))


def _surveyed(launch: Launch) -> Manifest:
    """Only the engines' own processes may import vLLM."""
    from .checkpoint.surveying import surveyed

    return surveyed(launch)
