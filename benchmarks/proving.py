"""What recording and proving a model plugin cost, beside a plain `verify` of the example backend.

Run it where vLLM, this library and the example backend are installed. Any further arguments go
to each `verify`, such as `--scenario prefix-cache`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

MODEL_PLUGIN = Path(__file__).parents[1] / "examples/model_plugin"


@dataclass(frozen=True, kw_only=True)
class Side:
    subject: str
    folder: Path
    flags: Sequence[str] = ()
    installed: Path | None = None
    """A folder of packages that only this side has."""
    target: float | None = None


@dataclass(frozen=True)
class Run:
    seconds: float
    num_scenarios: int


def timed(side: Side, flags: Sequence[str]) -> Run:
    command = [sys.executable, "-m", "vllm_compat", "verify", "--format", "json"]
    path = filter(None, [side.installed, os.getenv("PYTHONPATH")])
    started = time.monotonic()
    done = subprocess.run(
        [*command, *side.flags, *flags],
        cwd=side.folder,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, path))},
        capture_output=True,
        text=True,
    )
    seconds = time.monotonic() - started
    if done.returncode:
        sys.exit(f"{side.subject} failed, so its time means nothing.\n{done.stdout}{done.stderr}")
    return Run(seconds, len(json.loads(done.stdout)["scenarios"]))


def sides_in(folder: Path) -> list[Side]:
    """The peer comes first, and a record is made before it is replayed."""
    installed, record = folder / "installed", str(folder / "model.json")
    install = ["uv", "pip", "install", "--quiet", "--no-deps", f"--python={sys.executable}"]
    subprocess.run([*install, f"--target={installed}", str(MODEL_PLUGIN)], check=True)
    model = ["--host", "--model", "config.json"]
    return [
        Side(subject="The backend: verify", folder=folder),
        Side(
            subject="The backend: verify --record",
            folder=folder,
            flags=["--record", "backend.json"],
            target=1.3,
        ),
        *(
            Side(
                subject=f"The model plugin: verify {flag}",
                folder=MODEL_PLUGIN,
                flags=[*model, flag, record],
                installed=installed,
                target=1.0,
            )
            for flag in ("--record", "--against")
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--rounds", type=int, default=2, help="the best counts (default: 2)")
    options, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        sides = sides_in(Path(folder))
        rounds = [[timed(side, flags) for side in sides] for _ in range(options.rounds)]
    best = [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]
    print(f"The best of {options.rounds} interleaved rounds, by the clock")
    print(f"{'':<36}{'scenarios':>10}{'seconds':>9}{'ratio':>7}{'target':>8}")
    for side, run in zip(sides, best, strict=True):
        ratio = run.seconds / best[0].seconds
        figures = f"{run.num_scenarios:>10}{run.seconds:>9.1f}{ratio:>7.2f}{side.target or '':>8}"
        print(f"{side.subject:<36}{figures}")


if __name__ == "__main__":
    main()
