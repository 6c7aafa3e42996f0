"""The models of one run: each as a folder that an engine loads, and who can judge its tokens."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..._core.errors import UsageError
from .checkpoint.config import read_config, vocabulary_size
from .settings import TINY_MODELS

if TYPE_CHECKING:
    from .reference import Reference

_TOKENIZER_FILES = ("tokenizer.*", "vocab.*", "tekken*.json", "*.model", "*.tiktoken")


@dataclass(frozen=True, kw_only=True)
class Model:
    path: str
    vocabulary_size: int
    reference: "Reference | None"
    """None if only the plugin's own forward pass can judge it."""
    stand_in_tokenizer: str | None = None
    """Prompts and answers are token ids, but vLLM's server and grammars need some tokenizer."""


class Shelf:
    def __init__(self, folder: Path, *, is_quantised: bool, goes_by_type: bool) -> None:
        """With `goes_by_type`, transformers judges any model whose `model_type` it knows."""
        self._folder, self._is_quantised, self._goes_by_type = folder, is_quantised, goes_by_type
        self._models: dict[str, Model] = {}

    def __getitem__(self, name: str) -> Model:
        """`name` is a tiny model's, a folder, or a model in Hugging Face's cache."""
        if name not in self._models:
            self._models[name] = self._prepared(name)
        return self._models[name]

    def __setitem__(self, name: str, model: Model) -> None:
        self._models[name] = model

    def _prepared(self, name: str) -> Model:
        from .models import make_model, make_tokenizer
        from .reference import Reference, is_stock, knows_the_type, quieten

        quieten()
        path = name
        if name in TINY_MODELS:
            path = str(self._folder / name)
            make_model(name, self._folder / name)
        files = folder_of(path)
        config = read_config(files / "config.json")
        can_judge = knows_the_type(config) and (self._goes_by_type or is_stock(config))
        reference = Reference(path) if can_judge and not self._is_quantised else None
        size = reference.vocabulary_size if reference else vocabulary_size(config)
        if not size:
            raise UsageError(f"{files / 'config.json'} has no vocab_size.")
        tokenizer = None
        # By its files, since transformers may make up an empty tokenizer where there are none.
        if not any(any(files.glob(pattern)) for pattern in _TOKENIZER_FILES):
            tokenizer = str(self._folder / f"tokenizer-{size}")
            make_tokenizer(size).save_pretrained(tokenizer)
        return Model(
            path=path, vocabulary_size=size, reference=reference, stand_in_tokenizer=tokenizer
        )


def folder_of(model: str) -> Path:
    """Where the files of a folder or a downloaded model are."""
    if Path(model).is_dir():
        return Path(model)
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model, "config.json", local_files_only=True)).parent
    except (OSError, ValueError):
        raise UsageError(
            f"--model takes {', '.join(TINY_MODELS)}, a config.json, a folder or a downloaded "
            f"model, and {model} is none of those."
        ) from None
