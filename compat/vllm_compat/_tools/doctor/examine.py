"""The installed vLLM, its plugins, and the state of each shim."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import warnings
from importlib import metadata
from pathlib import Path
from typing import Any

from ..._core.detection import package_directory, version_origin
from ..._core.errors import UnknownVersionError
from ..._core.version import vllm_version
from ..._shims.registry import SHIMS
from ..index.model.facts import IndexDataError
from ..index.storage.index import Index
from ..installed.plugins import Plugin, installed_plugins, python_path
from ..project.environments import LOCAL_ONLY
from .classes import CLASSES
from .loading import FAILED, LOADING, key_of

TIMEOUT_SECONDS = 300


def examine() -> dict[str, Any]:
    package = package_directory()
    found: dict[str, Any] = _survey() if package else {"import_error": "vLLM is not installed."}
    reason = "vLLM didn't import" if "platform" not in found else "not reached"
    return {
        "vllm_compat": metadata.version("vllm-compat"),
        "python": f"{platform.python_version()} at {sys.executable}",
        "vllm": {
            "path": package and str(package),
            **_version(package),
            "import_error": found.get("import_error"),
            "platform": found.get("platform"),
        },
        "plugins": [_plugin(each, found) for each in installed_plugins()],
        "classes": [_class(each, found) for each in found.get(CLASSES, [])],
        "shims": [_shim(name, *found.get(name, ["unavailable", reason, []])) for name in SHIMS],
    }


def _class(row: dict[str, Any], found: dict[str, Any]) -> dict[str, Any]:
    if row["state"] == LOADING:  # the process got no further
        return {**row, "state": FAILED, "error": found["import_error"] or "It ended Python."}
    return row


def _shim(name: str, state: str, found: str, unlisted: list[str]) -> dict[str, Any]:
    return {"name": name, "state": state, "found": found, "unlisted": unlisted}


def _version(package: Path | None) -> dict[str, Any]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            version = vllm_version()
        except UnknownVersionError as error:
            return {"version": None, "version_source": None, "notes": [str(error)] * bool(package)}
    notes = [str(each.message) for each in caught]
    try:
        if version > max(Index.load().versions()):
            how = "--vllm-source installed" if version.is_devrelease else f"index add {version}"
            notes.append(
                f"It is newer than the index. Shims go on probing; for commands, use `{how}`."
            )
    except IndexDataError as error:
        notes.append(str(error))
    return {"version": str(version), "version_source": version_origin(package), "notes": notes}


def _plugin(plugin: Plugin, found: dict[str, Any]) -> dict[str, Any]:
    state, error = found.get(key_of(plugin), ["not_reached", None])
    if state == LOADING:  # the process got no further
        state, error = FAILED, found["import_error"]
    location = plugin.location()
    return {
        "group": plugin.group,
        "name": plugin.name,
        "target": plugin.target,
        "filtered_out": plugin.is_filtered_out,
        "state": "filtered_out" if plugin.is_filtered_out else state,
        "error": error,
        "package": location and str(location),
    }


def _survey() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report")
        report.touch()
        try:
            done = subprocess.run(
                [sys.executable, "-m", f"{__package__}.survey", report],
                cwd=folder,  # away from any folder named vllm
                env={
                    **os.environ,
                    **LOCAL_ONLY,
                    "HF_HUB_OFFLINE": "1",
                    "PYTHONPATH": python_path(),
                },
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
            )
            last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            ending = f"Python exited with status {done.returncode}. {last_line}".strip()
            failure = ending if done.returncode else None
        except subprocess.TimeoutExpired:
            failure = f"It took more than {TIMEOUT_SECONDS} seconds."
        lines = report.read_text(encoding="utf-8").splitlines()
    return {"import_error": failure, **dict(map(json.loads, lines))}
