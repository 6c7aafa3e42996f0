"""The files. Each is written whole or not at all, and is checked whenever it is read."""

import hashlib
import os
import tempfile
from pathlib import Path

from vllm.logger import init_logger

logger = init_logger("vllm.disk_connector")

FORMAT_VERSION = 1
_MAGIC = f"vllm-disk-connector {FORMAT_VERSION}\n".encode()


class Store:
    """Bytes by name. A file is the magic line, a SHA-256 of its name and contents, and those."""

    def __init__(self, folder: str) -> None:
        self.folder = Path(folder, f"v{FORMAT_VERSION}")

    def read(self, name: str) -> bytes | None:
        """None if the file is missing, damaged, or was written under another name or format."""
        try:
            data = (self.folder / name).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            logger.warning("Ignoring an unreadable file: %s", error)
            return None
        contents = data[len(_MAGIC) + hashlib.sha256().digest_size :]
        if not data.startswith(_header(name, contents)):
            logger.warning("Ignoring the damaged file %s", self.folder / name)
            return None
        return contents

    def write(self, name: str, contents: bytes) -> None:
        """There is no fsync: a file that a power cut truncates fails its checksum."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(dir=path.parent, prefix=".partial-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(_header(name, contents))
                file.write(contents)
            os.replace(partial, path)
        finally:
            Path(partial).unlink(missing_ok=True)

    def remove(self, name: str) -> None:
        (self.folder / name).unlink(missing_ok=True)


def _header(name: str, contents: bytes) -> bytes:
    checksum = hashlib.sha256(name.encode() + b"\0")
    checksum.update(contents)
    return _MAGIC + checksum.digest()
