"""The example backend as a host, for a plugin that is no platform."""

import shutil
from pathlib import Path

from ..project.manifests import read_toml

HOST_PLUGIN = "torch_backend"
"""The name of its entry points, and of its package."""
HOST_ENVIRONMENT = {
    "TORCH_BACKEND_DEVICE": "plain",  # so that it overrides no op that vLLM can run itself
    "VLLM_TARGET_DEVICE": "empty",  # from 0.29, "cpu" would make vLLM skip every platform plugin
    "CUDA_VISIBLE_DEVICES": "-1",  # none. vLLM takes an empty value for a GPU that is yet to come
}
"""What the engines' processes need, whatever the user's environment says."""


def offer_host(folder: Path) -> None:
    """Fill a folder, so that the host counts as installed wherever that is first on the path.

    It has the example's own name, so it takes the place of an example that is installed too.
    """
    source = _example()
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(source / HOST_PLUGIN, folder / HOST_PLUGIN, ignore=caches)

    project = read_toml(source / "pyproject.toml")["project"]
    name, version = project["name"], project["version"]
    metadata = folder / f"{name.replace('-', '_')}-{version}.dist-info"
    metadata.mkdir()
    fields = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    (metadata / "METADATA").write_text(fields, encoding="utf-8")
    lines = []
    for group, entries in project["entry-points"].items():
        lines += [f"[{group}]\n", *(f"{key} = {target}\n" for key, target in entries.items())]
    (metadata / "entry_points.txt").write_text("".join(lines), encoding="utf-8")


def _example() -> Path:
    """A wheel has it beside this file, where nothing imports it. An editable install doesn't."""
    here = Path(__file__).resolve().parent
    shipped = here / "torch-backend"
    return shipped if shipped.is_dir() else here.parents[3] / "examples/torch_backend"
