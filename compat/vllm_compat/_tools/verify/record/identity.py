"""What a record is of: a model and settings. It has only digests, since a value may be private."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...._core.errors import UsageError
from ..checkpoint.config import read_config
from ..settings import TINY_MODELS, VerifySettings
from ..shelf import folder_of

# These choose what runs, where, and how strictly. None changes what the plugin should give.
_FREE_SETTINGS = {
    "model",
    "tolerance",
    "timeout",
    "scenarios",
    "skip",
    "host",
    "plugins",
    "against",
}
_CREDENTIAL = re.compile(r"(?i)((^|[_-]|api)(token|key)|secret|passw(or)?d|credentials?)$")
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_WEIGHT_SUFFIXES = {".safetensors", ".bin", ".pt", ".pth", ".gguf"}
_DIGEST_LENGTH, _BLOCK_BYTES = 12, 1 << 20


@dataclass(frozen=True)
class Identity:
    model: str
    settings: Mapping[str, str]
    """A digest of each one that isn't the default, by its name."""

    def require(self, recorded: "Identity", path: Path) -> None:
        if self.model != recorded.model:
            which = f": {recorded.model}" if recorded.model in TINY_MODELS else ""
            raise UsageError(
                f"{path} is the record of another model{which}. "
                "Pass the --model that it was made with, or record again."
            )
        names = sorted(self.settings.keys() | recorded.settings.keys())
        if other := [n for n in names if self.settings.get(n) != recorded.settings.get(n)]:
            raise UsageError(
                f"{path} was made with other settings: {', '.join(other)}. "
                "Use those that it was made with, or record again."
            )


def identity_of(settings: VerifySettings) -> Identity:
    digests = {}
    defaults = dataclasses.asdict(VerifySettings())
    parsers = settings.parsers and settings.parsers.identity
    for field, value in {**dataclasses.asdict(settings), "parsers": parsers}.items():
        if field in _FREE_SETTINGS or value == defaults[field] or not value:
            continue
        key, public = field.replace("_", "-"), _without_credentials(value)
        if isinstance(public, dict):
            digests.update({f"{key}.{name}": digest_of(each) for name, each in public.items()})
        else:
            digests[key] = digest_of(public)
    return Identity(_model(settings), digests)


def _without_credentials(value: object) -> object:
    """A record mustn't depend on one either, or each new one would void it."""
    if isinstance(value, str):
        return _LOGIN.sub("", value)
    if isinstance(value, list | tuple):
        return list(map(_without_credentials, value))
    if not isinstance(value, dict):
        return value
    public = {name: each for name, each in value.items() if not _CREDENTIAL.search(str(name))}
    return {name: _without_credentials(each) for name, each in public.items()}


def _model(settings: VerifySettings) -> str:
    if settings.model in TINY_MODELS:
        return settings.model
    if settings.is_from_a_config:
        return f"config {digest_of(read_config(Path(settings.model)))}"
    folder = folder_of(settings.model)
    weights = sorted(each for each in folder.iterdir() if each.suffix in _WEIGHT_SUFFIXES)
    config = read_config(folder / "config.json")
    return f"folder {digest_of([config, *map(_file_digest, weights)])}"


def _file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()


def digest_of(value: object) -> str:
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]
