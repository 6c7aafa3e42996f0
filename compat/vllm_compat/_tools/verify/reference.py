"""transformers' own answer, in a process that no plugin has touched."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import transformers

from ..._core.errors import UsageError


def quieten() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def knows_the_type(config: Mapping[str, Any]) -> bool:
    """Whether transformers has a text decoder for a model's config.json."""
    from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

    return str(config.get("model_type")) in MODEL_FOR_CAUSAL_LM_MAPPING_NAMES


def is_stock(config: Mapping[str, Any]) -> bool:
    """A plugin's own architecture or quantisation may borrow the config of a known model."""
    names = config.get("architectures") or []
    is_known = isinstance(names, list) and all(name in dir(transformers) for name in names)
    return is_known and not config.get("quantization_config")


class Reference:
    def __init__(self, path: str, **changed_config: object) -> None:
        try:
            model = transformers.AutoModelForCausalLM.from_pretrained(
                path, local_files_only=True, trust_remote_code=False, **changed_config
            )
            self._model = model.float().eval()
        except Exception as error:  # a damaged file gives that of whichever library reads it
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise UsageError(f"transformers can't load the model {path}: {cause}") from None
        self.vocabulary_size = int(model.config.get_text_config().vocab_size)

    def logits(self, tokens: Sequence[int], first: int) -> list[list[float]]:
        """For the token at each position from `first` on, given those before it."""
        with torch.inference_mode():
            logits = self._model(torch.tensor([tokens[:-1]])).logits[0]
        rows: list[list[float]] = logits[first - 1 :].tolist()
        return rows
