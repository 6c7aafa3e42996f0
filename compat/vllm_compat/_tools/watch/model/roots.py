"""The watched code: packages and single files. Its names hold no path of the machine."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePath


class Roots:
    def __init__(self, places: Iterable[Path]) -> None:
        """Places of one name are copies or parts of one package. The first has the say."""
        self.places = list(dict.fromkeys(Path(os.path.abspath(each)) for each in places))
        self._spellings = {
            spelling: place.name
            for place in self.places
            for spelling in (str(place), os.path.realpath(place))
        }

    def file_name(self, path: str) -> str | None:
        """Such as `plugin/worker.py`. None for a file that isn't watched."""
        for spelt in (os.path.abspath(path), os.path.realpath(path)):
            for place, name in self._spellings.items():
                if spelt == place or spelt.startswith(place + os.sep):
                    return PurePath(name + spelt.removeprefix(place)).as_posix()
        return None

    def files(self) -> dict[str, Path]:
        """By name."""
        files: dict[str, Path] = {}
        for place in self.places:
            for path in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
                files.setdefault(path.relative_to(place.parent).as_posix(), path)
        return files


def root_of(key: str) -> str:
    """For a file's name, or the key of something in a file."""
    return key.partition(":")[0].partition("/")[0]
