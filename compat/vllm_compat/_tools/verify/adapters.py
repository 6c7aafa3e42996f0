"""Seeded LoRA adapters in PEFT's format, each with the checkpoint that it amounts to."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

_SPREAD = 0.1  # an adapter then changes a tiny model's weight by about a third
_WEIGHTS = "model.safetensors"


@dataclass(frozen=True)
class Adapter:
    name: str
    rank: int
    alpha: int
    modules: tuple[str, ...]
    """The last part of the name of each linear layer that it changes."""

    def files(self, folder: Path) -> Path:
        return folder / f"adapter-{self.name}"

    def merged(self, folder: Path) -> Path:
        return folder / f"merged-{self.name}"

    def write(self, model: Path, folder: Path) -> None:
        """Both of those, for a model whose weights are in one file."""
        import torch
        from safetensors.torch import load_file, save_file

        from .seeding import seeded_values

        weights, tensors = load_file(model / _WEIGHTS), {}
        for name, weight in weights.items():
            module = name.removesuffix(".weight")
            if module.rpartition(".")[2] not in self.modules:
                continue
            outputs, inputs = weight.shape
            a, b = (
                torch.from_numpy(seeded_values(f"{self.name} {part} {module}", shape, _SPREAD))
                for part, shape in (("A", (self.rank, inputs)), ("B", (outputs, self.rank)))
            )
            tensors[f"base_model.model.{module}.lora_A.weight"] = a
            tensors[f"base_model.model.{module}.lora_B.weight"] = b
            weights[name] = weight + self.alpha / self.rank * b @ a

        shutil.copytree(model, self.merged(folder), dirs_exist_ok=True)
        save_file(weights, self.merged(folder) / _WEIGHTS, {"format": "pt"})
        self.files(folder).mkdir(exist_ok=True)
        save_file(tensors, self.files(folder) / "adapter_model.safetensors", {"format": "pt"})
        settings = {
            "peft_type": "LORA",
            "task_type": "CAUSAL_LM",
            "r": self.rank,
            "lora_alpha": self.alpha,
            "target_modules": self.modules,
        }
        (self.files(folder) / "adapter_config.json").write_text(json.dumps(settings), "utf-8")
