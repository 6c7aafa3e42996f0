"""Write a checkpoint's folder. Nothing here needs vLLM, or a class of the model's."""

import json
import shutil
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file

from ..models import make_tokenizer
from ..seeding import seeded_bytes, seeded_values
from .config import tiny_config, vocabulary_size
from .manifest import FLOATS, Manifest, Tensor


def write_config(config: dict[str, Any], folder: Path) -> None:
    """With a made-up tokenizer, and without `auto_map`, which some releases follow unasked."""
    folder.mkdir(parents=True, exist_ok=True)
    make_tokenizer(vocabulary_size(config)).save_pretrained(folder)
    plain = {name: value for name, value in config.items() if name != "auto_map"}
    (folder / "config.json").write_text(json.dumps(plain, indent=2), "utf-8")


def copy_remote_code(config_path: Path, folder: Path) -> None:
    """For `trust_remote_code`: the config's `auto_map`, and the files that it may name."""
    if auto_map := tiny_config(config_path).get("auto_map"):
        written = folder / "config.json"
        config = {**json.loads(written.read_bytes()), "auto_map": auto_map}
        written.write_text(json.dumps(config, indent=2), "utf-8")
        for path in config_path.parent.glob("*.py"):
            shutil.copyfile(path, folder / path.name)


def write_weights(manifest: Manifest, folder: Path) -> None:
    weights = {each.name: _made_up(each) for each in manifest.tensors}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})


def _made_up(tensor: Tensor) -> torch.Tensor:
    dtype = getattr(torch, tensor.dtype)
    if tensor.dtype in FLOATS:
        values = seeded_values(tensor.name, tensor.shape, tensor.spread, tensor.mean)
        return torch.from_numpy(values).to(dtype)
    if tensor.spread == 0:
        return torch.zeros(tensor.shape, dtype=dtype, device="cpu")
    content = seeded_bytes(tensor.name, (*tensor.shape, dtype.itemsize))
    return torch.from_numpy(content).view(dtype).reshape(tensor.shape)
