"""transformers' own answer, in a process that no plugin has touched."""

from collections.abc import Sequence
from pathlib import Path

import torch
import transformers

from ..._core.errors import UsageError
from .models import make_model, make_tokenizer
from .settings import TINY_MODELS

_TOKENIZER_FILES = ("tokenizer.*", "vocab.*", "tekken*.json", "*.model", "*.tiktoken")


class Reference:
    def __init__(self, name: str, folder: Path) -> None:
        """`name` is a tiny model's, a folder, or a model in Hugging Face's cache."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.path = name
        if name in TINY_MODELS:
            self.path = str(folder / name)
            make_model(name, folder / name)
        try:
            model = transformers.AutoModelForCausalLM.from_pretrained(
                self.path, local_files_only=True, trust_remote_code=False
            )
        except Exception as error:  # a damaged file gives that of whichever library reads it
            raise UsageError(
                f"--model takes {', '.join(TINY_MODELS)}, a folder or a downloaded model, and "
                f"transformers can't load this one: {str(error).splitlines()[0]}"
            ) from None
        self._model = model.float().eval()
        self.vocabulary_size = int(model.config.get_text_config().vocab_size)
        # Prompts and answers are token ids, but vLLM's server and grammars need some tokenizer.
        self.stand_in_tokenizer: str | None = None
        if not _has_a_tokenizer(self.path):
            self.stand_in_tokenizer = str(folder / "tokenizer")
            make_tokenizer(self.vocabulary_size).save_pretrained(self.stand_in_tokenizer)

    def logits(self, tokens: Sequence[int], first: int) -> list[list[float]]:
        """For the token at each position from `first` on, given those before it."""
        with torch.inference_mode():
            logits = self._model(torch.tensor([tokens[:-1]])).logits[0]
        rows: list[list[float]] = logits[first - 1 :].tolist()
        return rows


def _has_a_tokenizer(model: str) -> bool:
    """By its files, since transformers may make up an empty tokenizer where there are none."""
    config = transformers.utils.cached_file(model, "config.json", local_files_only=True)
    return any(any(Path(config).parent.glob(pattern)) for pattern in _TOKENIZER_FILES)
