"""Where this library was installed from, and how to install it from there."""

import json
import os
import shlex
import sys
from importlib import metadata
from typing import Any
from urllib.parse import unquote, urlsplit

_NAME = "vllm-compat"


def own_requirement(extra: str | None = None) -> str:
    """This library, from wherever it was installed from, less any credential."""
    name, origin = f"{_NAME}[{extra}]" if extra else _NAME, _origin()
    if "url" not in origin:
        return f"{name}=={metadata.version(_NAME)}"
    parts = urlsplit(origin["url"])
    host = parts.netloc if parts.netloc.startswith("git@") else parts.netloc.rpartition("@")[2]
    url = parts._replace(netloc=host, query="", fragment="").geturl()
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{name} @ {url}"


def install_command(extra: str) -> str:
    """For a shell: add the extra to this very environment, with the tool that filled it."""
    if (metadata.distribution(_NAME).read_text("INSTALLER") or "").strip() == "pip":
        installer = [sys.executable, "-m", "pip", "install"]
    else:  # its environment may have no pip
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*installer, *_with_extra(extra)])


def _with_extra(extra: str) -> list[str]:
    origin = _origin()
    url = urlsplit(origin.get("url", ""))
    if origin.get("dir_info", {}).get("editable"):
        return ["-e", f"{unquote(url.path)}[{extra}]"]
    if url.scheme == "file" and not os.path.exists(unquote(url.path)):
        # The installed copy meets this pin, so only the extra is fetched.
        return [f"{_NAME}[{extra}]=={metadata.version(_NAME)}"]
    return [own_requirement(extra)]


def _origin() -> dict[str, Any]:
    origin: dict[str, Any] = json.loads(
        metadata.distribution(_NAME).read_text("direct_url.json") or "{}"
    )
    return origin
