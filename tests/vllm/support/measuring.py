"""The branches of the library that the tests take, for scripts/serving_coverage.py.

Each test's fork measures itself, and hands its data to the parent before it is killed.
"""

import contextlib
import os
import sys
import threading
from pathlib import Path

import coverage

import vllm_compat
from support.releases import IS_THOROUGH

# Tracing doubles a test's time, so only the oldest and the newest release are measured.
_IS_MEASURED = IS_THOROUGH and "TOX_ENV_DIR" in os.environ
DATA_FILE = Path(os.environ["TOX_ENV_DIR"], "tmp/branches") if _IS_MEASURED else None
_LIBRARY = Path(vllm_compat.__file__).parent
_gathered = {}


@contextlib.contextmanager
def measured(arcs):
    """Fill `arcs` with those that the block takes in each file."""
    if not DATA_FILE:
        yield
        return
    meter = coverage.Coverage(
        data_file=None,
        config_file=False,
        branch=True,
        include=[f"{_LIBRARY}/*"],
        omit=[f"{_LIBRARY}/_tools/*"],
    )
    meter.set_option("run:disable_warnings", ["no-data-collected"])
    os.register_at_fork(after_in_child=_stop_tracing)
    with meter.collect():
        yield
    data = meter.get_data()
    arcs.update({path: data.arcs(path) for path in data.measured_files()})


def _stop_tracing():
    """An engine's own processes hand back no data, and tracing slows them."""
    sys.settrace(None)
    threading.settrace(None)


def gather(arcs):
    for path, taken in arcs.items():
        _gathered.setdefault(path, set()).update(taken)


def save():
    if DATA_FILE:
        data = coverage.CoverageData(DATA_FILE)
        data.add_arcs(_gathered)
        data.write()
