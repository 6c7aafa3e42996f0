"""The matrix's install commands, with real uv, on made-up packages."""

import functools
import http.server
import os
import subprocess
import sys
import threading
import zipfile

import pytest

from vllm_compat._tools.matrix.installing import install_commands


def write_wheel(folder, name, version="1.0"):
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        wheel.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"
        )
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def install(tmp_path):
    """It gives the message of the first command that fails."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    subprocess.run(["uv", "venv", "-q", "-p", sys.executable, tmp_path / "env"], check=True)

    def run(**variables):
        environment = {
            "PATH": f"{tmp_path}/env/bin{os.pathsep}{os.environ['PATH']}",
            "VIRTUAL_ENV": str(tmp_path / "env"),
            "UV_NO_CONFIG": "1",
            "UV_CACHE_DIR": str(tmp_path / "cache"),
            "UV_DEFAULT_INDEX": f"http://127.0.0.1:{server.server_port}/simple",
            **variables,
        }
        for command in install_commands(str(tmp_path), "1.0", "2999-01-01", ["mine"]):
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if done.returncode:
                return done.stderr
        return None

    yield run
    server.shutdown()


def test_a_mirror_without_upload_times_is_named_as_the_cause(tmp_path, install):
    for name in ("vllm", "pytest"):
        write_wheel(tmp_path / "simple" / name, name)
    assert "Your package index gives no upload times" in install()


def test_any_other_failure_is_told_in_uvs_words(install):
    assert "No solution found" in install()


def test_all_of_pips_links_and_uvs_own_are_used(tmp_path, install):
    for folder, name in (("a", "vllm"), ("a", "pytest"), ("c", "mine")):
        write_wheel(tmp_path / folder, name)
    write_wheel(tmp_path / "b", "torch", "2.13.0")
    assert (
        install(PIP_FIND_LINKS=f"{tmp_path}/a {tmp_path}/b", UV_FIND_LINKS=f"{tmp_path}/c") is None
    )
    assert len(list((tmp_path / "env").rglob("*.dist-info"))) == 4


def test_tox_hands_pips_links_to_the_install_commands(tmp_path):
    """tox-uv drops pip's variables unless told, and torch would then be the CUDA build."""
    matrix = [sys.executable, "-m", "vllm_compat", "matrix", "--vllm", "0.35.0"]
    (tmp_path / "tox.toml").write_bytes(subprocess.check_output(matrix, cwd=tmp_path))
    show = ["python", "-c", "import os; print(os.getenv('PIP_FIND_LINKS'))"]
    shown = subprocess.check_output(
        [sys.executable, "-m", "tox", "exec", "-qq", "-e", "vllm-0.35.0", "--", *show],
        cwd=tmp_path,
        env={**os.environ, "PIP_FIND_LINKS": "my-wheels"},
        text=True,
    )
    assert "my-wheels" in shown.split()
