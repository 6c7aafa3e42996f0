"""The files that a model is loaded from."""

import hashlib
import json
import os
from pathlib import Path

from vllm.config import VllmConfig

from .store import Store

_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".gguf")
_INDEX = ".index.json"


class Checkpoint:
    """Every file of the model's folder, since an index, a config or code may choose among them."""

    def __init__(self, config: VllmConfig) -> None:
        self.folder = Path(config.model_config.model).absolute()
        transfer = config.kv_transfer_config
        cache = transfer and transfer.get_from_extra_config("folder", None)
        self.files = _files_below(self.folder, Store(cache).folder.resolve() if cache else None)
        for index in [path for path in self.files if path.name.endswith(_INDEX)]:
            self.files |= _files_named_by(index)
        if not any(path.suffix in _WEIGHTS for path in self.files):
            raise ValueError(f"The disk connector found no weights in {self.folder}.")
        self._first_stamps = self._stamps()

    def digests(self) -> dict[str, str]:
        """It reads all the files, since a path says nothing of what is there today."""
        return {os.path.relpath(path, self.folder): _digest(path) for path in sorted(self.files)}

    def has_changed(self) -> bool:
        """Whether an engine that reloads its weights would now get others."""
        try:
            return self._stamps() != self._first_stamps
        except OSError:
            return True

    def _stamps(self) -> dict[Path, tuple[int, ...]]:
        paths = self.files.union(self.folder.iterdir())
        stats = {path: path.stat() for path in paths if path.name.endswith((*_WEIGHTS, _INDEX))}
        return {path: (stat.st_ino, stat.st_size, stat.st_ctime_ns) for path, stat in stats.items()}


def _files_below(folder: Path, skipped: Path | None) -> set[Path]:
    """Hidden files are a download's or git's own, and `__pycache__` is Python's."""
    files = set()
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name == "__pycache__" or path.resolve() == skipped:
            continue
        if path.is_file():
            files.add(path)
        elif path.is_dir() and not path.is_symlink():
            files |= _files_below(path, skipped)
    return files


def _files_named_by(index: Path) -> set[Path]:
    """They may lie outside the folder."""
    names = set(json.loads(index.read_bytes()).get("weight_map", {}).values())
    return {index.parent / name for name in names if (index.parent / name).is_file()}


def _digest(path: Path) -> str:
    checksum = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            checksum.update(chunk)
    return checksum.hexdigest()
