"""Where this library was installed from."""

import json
from importlib import metadata
from urllib.parse import urlsplit


def own_requirement() -> str:
    """This library, from wherever it was installed from, less any credential."""
    distribution = metadata.distribution("vllm-compat")
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if "url" not in origin:
        return f"vllm-compat=={distribution.version}"
    parts = urlsplit(origin["url"])
    host = parts.netloc if parts.netloc.startswith("git@") else parts.netloc.rpartition("@")[2]
    url = parts._replace(netloc=host, query="", fragment="").geturl()
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"vllm-compat @ {url}"
