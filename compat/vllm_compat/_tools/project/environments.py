"""What it takes to run an official wheel on a CPU."""

import datetime
from dataclasses import dataclass

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from ..._core.errors import UsageError
from ..index.model.releases import Releases
from ..index.storage.index import Index

OLDEST_SUPPORTED = Version("0.11.0")
TORCH = "torch==2.13.0"  # one serves every release
# GPU kernels, and what needs them or a particular torch.
LEAN_EXCLUDES = (
    *("fastsafetensors", "flashinfer-cubin", "flashinfer-python", "humming-kernels"),
    *("instanttensor", "nvidia-cudnn-frontend", "nvidia-cutlass-dsl", "nvtx", "pynvvideocodec"),
    *("quack-kernels", "ray", "tilelang", "tokenspeed-mla", "torch", "torchaudio", "torchcodec"),
    *("torchvision", "triton", "xformers"),
)
# Without these, vLLM reports usage and contacts an outside address to learn its own.
LOCAL_ONLY = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_LOOPBACK_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
}
_PYTHONS = ("3.11", "3.12", "3.13", "3.14")
_GRACE = datetime.timedelta(days=7)


@dataclass(frozen=True)
class Environment:
    release: str
    python: str
    cutoff: str
    """No dependency is newer than this day: 0.11.0 breaks with transformers 5."""


def environments(index: Index, releases: Releases, python: str | None = None) -> list[Environment]:
    found = []
    for position in releases:
        header = index.stored[position].header
        allowed = SpecifierSet(header.requires_python or "")
        chosen = next(iter(allowed.filter([python] if python else _PYTHONS)), None)
        if chosen is None:
            raise UsageError(f"vLLM {header.release} needs Python {header.requires_python}.")
        # A package index may not tell when a wheel was uploaded.
        day = datetime.date.fromisoformat(header.uploaded or str(datetime.date.today()))
        found.append(Environment(header.release, chosen, str(day + _GRACE)))
    return found


def last_patches(index: Index, releases: Releases) -> Releases:
    """Of each supported minor series among the releases, only the last."""
    last = {
        version.release[:2]: position
        for version, position in index.versions().items()
        if position in releases and version >= OLDEST_SUPPORTED
    }
    return Releases.of(last.values())
