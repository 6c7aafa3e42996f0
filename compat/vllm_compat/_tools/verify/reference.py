"""transformers' own answer, in a process that no plugin has touched."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import transformers

from ..._core.errors import UsageError


def quieten() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def can_run(config: Mapping[str, Any]) -> bool:
    """Whether transformers itself has the text decoder that a model's config.json describes."""
    from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

    if config.get("quantization_config"):
        return False
    # A plugin's own architecture may borrow the config of a known one.
    is_known = all(name in dir(transformers) for name in config.get("architectures") or ())
    return is_known and config.get("model_type") in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES


class Reference:
    def __init__(self, path: str, **changed_config: object) -> None:
        try:
            model = transformers.AutoModelForCausalLM.from_pretrained(
                path, local_files_only=True, trust_remote_code=False, **changed_config
            )
        except Exception as error:  # a damaged file gives that of whichever library reads it
            raise UsageError(
                f"transformers can't load the model {path}: {str(error).splitlines()[0]}"
            ) from None
        self._model = model.float().eval()
        self.vocabulary_size = int(model.config.get_text_config().vocab_size)

    def logits(self, tokens: Sequence[int], first: int) -> list[list[float]]:
        """For the token at each position from `first` on, given those before it."""
        with torch.inference_mode():
            logits = self._model(torch.tensor([tokens[:-1]])).logits[0]
        rows: list[list[float]] = logits[first - 1 :].tolist()
        return rows
