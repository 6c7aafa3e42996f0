"""Have the platform's own worker build the model, and stop there to learn its checkpoint."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from vllm import LLM
from vllm.model_executor.model_loader.default_loader import DefaultModelLoader

from ...._core.errors import UsageError
from ..records import Launch
from .keys import parts
from .manifest import MOST_VALUES, Manifest
from .trying import ADVICE, manifest_of

_FOR_THE_ENGINES_ALONE = ("enable_expert_parallel", "load_format", "model_loader_extra_config")
_MAKERS = (torch.empty, torch.zeros, torch.ones, torch.full, torch.rand, torch.randn)


class _Surveyed(BaseException):
    """Ends the engine's start, past any `except Exception` of a worker's."""

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest


class _Building(torch.overrides.TorchFunctionMode):
    """Refuses a large model before it takes the memory, and marks what has no first values."""

    def __init__(self) -> None:
        super().__init__()
        self.is_over = False
        self._values = 0

    def __torch_function__(
        self,
        function: Callable[..., Any],
        types: object,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if self.is_over or function not in _MAKERS:
            return function(*args, **kwargs)
        planned = function(*args, **{**kwargs, "device": "meta", "pin_memory": False})
        self._values += planned.numel() if planned.dim() > 1 else 0  # a workspace is flat
        if self._values > MOST_VALUES:
            raise UsageError(
                f"The shrunken model still has more than {MOST_VALUES:,} values, with a tensor of "
                f"the shape {tuple(planned.shape)}. Make the size behind that small in the config."
            )
        made = function(*args, **kwargs)
        if function is torch.empty and made.is_floating_point():
            made.detach().fill_(torch.nan)
        return made


def surveyed(launch: Launch) -> Manifest:
    """It leaves an engine half started, so call it in a process of its own."""
    os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
    building, load_model = _Building(), DefaultModelLoader.load_model

    def build(*args: Any, **kwargs: Any) -> Any:
        with building:
            return load_model(*args, **kwargs)

    def survey(loader: object, model: Any, model_config: Any) -> None:
        building.is_over = True
        raise _Surveyed(manifest_of(model, model_config.hf_text_config.to_dict()))

    try:
        with mock.patch.multiple(DefaultModelLoader, load_model=build, load_weights=survey):
            LLM(launch.model, **_arguments(launch))
    except _Surveyed as end:
        return end.manifest
    raise UsageError(f"This platform doesn't load models with vLLM's own loader. {ADVICE}")


def _arguments(launch: Launch) -> dict[str, Any]:
    """For one rank, in this process, with vLLM's own loader."""
    arguments: dict[str, Any] = {
        name: value
        for name, value in launch.arguments.items()
        if not name.endswith("_parallel_size") and name not in _FOR_THE_ENGINES_ALONE
    }
    arguments["distributed_executor_backend"] = "uni"
    config = json.loads(Path(launch.model, "config.json").read_text("utf-8"))
    described = (*parts(config), *parts(arguments.get("hf_overrides") or {}))
    if not any("quantization_config" in each for each in described):
        arguments.pop("quantization", None)  # it quantises an ordinary checkpoint as that loads
    return arguments
