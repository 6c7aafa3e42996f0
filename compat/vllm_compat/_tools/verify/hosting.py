"""Make the host the only platform of this process and of the engines that it starts."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from ..installed.plugins import PLATFORMS, installed_plugins
from .host import HOST_ENVIRONMENT, HOST_PLUGIN, offer_host


@contextlib.contextmanager
def on_the_host() -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="verify-host-") as folder:
        offer_host(Path(folder))
        os.environ.update(HOST_ENVIRONMENT)
        sys.path.insert(0, folder)
        try:
            _admit_no_other_backend()
            yield
        finally:
            sys.path.remove(folder)


def _admit_no_other_backend() -> None:
    """vLLM refuses two platforms, and a backend's general plugins would patch it for that one."""
    plugins = installed_plugins()
    backends = {each.package for each in plugins if each.group == PLATFORMS} - {HOST_PLUGIN}
    if not backends and "VLLM_PLUGINS" not in os.environ:
        return
    admitted = {e.name for e in plugins if not e.is_filtered_out and e.package not in backends}
    os.environ["VLLM_PLUGINS"] = ",".join(sorted({HOST_PLUGIN, *admitted}))
