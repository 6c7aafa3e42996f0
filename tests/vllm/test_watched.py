"""Watching, with real engines and compilers.

`watched/0.11.0.json` is from a real run. `RECORD_WATCHED=1` makes it again, on that release.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from support.releases import IS_THOROUGH, RELEASE, release_in
from vllm_compat._tools.watch import process
from vllm_compat._tools.watch.model.board import VARIABLE, Board
from vllm_compat._tools.watch.results.gathering import gathered

PROJECT = Path(__file__).with_name("watched")
# By file: the releases that break it, what is on the line at fault, and what is told of it.
BREAKS = {
    "swallowed_import.py": (">=0.15", "import Attention", "The import of Attention now fails"),
    "returned_output.py": (
        ">=0.20",
        "output=None",
        "output was None, and is now float32[*, 4, 16]",
    ),
    "conditional_hook.py": (">=0.27", "def _gather_logits", "no longer calls HostLogits._gather"),
}


def test_a_projects_own_tests_point_at_each_break_that_they_pass_over(tmp_path, models):
    project = shutil.copytree(PROJECT, tmp_path / "project")
    flags = [f"--vllm-against={PROJECT / '0.11.0.json'}"]
    if os.getenv("RECORD_WATCHED"):
        flags = [f"--vllm-record={PROJECT / f'{RELEASE}.json'}"]
    flags += ["--vllm-package=grown", "--vllm-package=torch_backend"]
    path = os.pathsep.join([str(project), os.environ["PYTHONPATH"]])
    environment = {"PYTHONPATH": path, "VLLM_PLUGINS": "grown", "TEST_MODEL": models.path("qwen3")}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "its_own_tests.py", *flags],
        cwd=project,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    print(done.stdout)
    assert done.returncode == 0 and "Of its 1 test, 1 ran again." in done.stdout, done.stderr
    found = re.findall(r"^(/.+\.py):(\d+): (.*)", done.stdout.partition("= vllm-compat =")[2], re.M)
    told = {Path(file).name: (int(line), text) for file, line, text in found if "/grown/" in file}
    for name, (releases, source, message) in BREAKS.items():
        assert (name in told) == release_in(releases)
        if name in told:
            line, text = told[name]
            assert source in (PROJECT / "grown" / name).read_text().splitlines()[line - 1]
            assert message in text
    assert len([each for each in found if "/torch_backend/" in each[0]]) <= 5
    assert told.keys() <= BREAKS.keys()


KERNELS = """
import numba, torch

def helper(x):
    try:
        import math
    except ImportError:
        pass
    return x + 1

def whole(x):
    return (lambda y: helper(y))(x) * 2

@torch.compiler.disable(recursive=False)
def eager(x):
    return x * 3

def broken(x):
    return helper(eager(helper(x)))

@numba.njit
def native(number):
    return (lambda each: each + 1)(number)
"""

if IS_THOROUGH:

    def test_compilers_make_the_same_of_watched_code(tmp_path):
        import torch

        for name in ("plain", "watched"):
            (tmp_path / f"{name}_kernels.py").write_text(KERNELS)
        board = Board.create(tmp_path / "board", [tmp_path / "watched_kernels.py"])
        os.environ[VARIABLE] = str(board.folder)
        process.start()
        sys.path.append(str(tmp_path))

        def compiled(kernels):
            graphs = []

            def backend(graph, _):
                graphs.append([str(node.target) for node in graph.graph.nodes])
                return graph

            whole = torch.compile(kernels.whole, backend=backend, fullgraph=True)
            broken = torch.compile(kernels.broken, backend=backend)
            results = [each(torch.ones(1)).item() for each in (whole, whole, broken, broken)]
            return results, kernels.native(1), graphs

        plain = compiled(__import__("plain_kernels"))
        assert plain[:2] == ([4, 4, 7, 7], 2)
        assert compiled(__import__("watched_kernels")) == plain
        functions = gathered([board]).record.functions
        assert not functions["watched_kernels.py:eager"].is_compiled
        assert functions["watched_kernels.py:whole"].is_compiled
