"""The builds of the made-up vLLM, and which of them each range admits."""

from pathlib import Path

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from made_up import index_of
from scenarios import vllm_sources
from vllm_compat._tools.index.storage import store

INDEXED = ("0.11.0", "0.20.0", "0.35.0")
TUPLES = {
    "0.9.2": (0, 9, 2),
    "0.11.0": (0, 11, 0),
    "0.20.0rc1.dev7": (0, 20, 0, "rc1", "dev7"),
    "0.20.0": (0, 20, 0),
    "0.20.0+cpu": (0, 20, 0, "cpu"),
    "0.21.3": (0, 21, 3),
    "0.35.0": (0, 35, 0),
    "0.60.0": (0, 60, 0),
}
ABSENT = "absent"
BUILDS = (*TUPLES, ABSENT)
RANGES = (
    *(">=0.9", ">=0.11", ">=0.11,<=0.35.0", ">=0.11,<0.12"),
    *(">=0.20", ">=0.20,<=0.35.0", ">=0.20,<0.61", "==0.20.0", ">=0.35"),
)


def is_admitted(build, wanted):
    return build == ABSENT or Version(build).base_version in SpecifierSet(wanted)


def sources_of(build):
    text = Path(__file__).with_name("vllm.txt").read_text("utf-8")
    version = f"__version__ = {build!r}\n__version_tuple__ = {TUPLES[build]}\n"
    return {**vllm_sources(Version(build).base_version, text), "_version.py": version}


def write_builds(folder):
    for build in TUPLES:
        for name, text in sources_of(build).items():
            path = folder / build / "vllm" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")


def write_index(folder):
    index = index_of(*map(sources_of, INDEXED), names=INDEXED)
    for release, stored in zip(INDEXED, index.stored, strict=True):
        store.write(stored, folder / f"{release}{store.SUFFIX}")
