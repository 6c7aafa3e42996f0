import json
import os
import sys
import types
import warnings
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version

from vllm_compat import (
    UnknownVersionError,
    UnsupportedError,
    UsageError,
    require_vllm,
    vllm_version,
    vllm_version_is,
    vllm_version_matches,
)
from vllm_compat._core.version import forget_version

CASES = json.loads(Path(__file__).with_name("version-strings.json").read_text())
NEVER_IMPORT = "raise SystemExit('vllm was imported')"


@pytest.fixture
def install(write_modules):
    def write(version):
        files = {"vllm/__init__.py": NEVER_IMPORT}
        if version != "dev":
            files["vllm/_version.py"] = f"__version__ = version = {version!r}"
        return write_modules(files)

    return write


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["installed"])
def test_versions_of_real_installations(install, case):
    install(case["installed"])
    for check, (argument, answer) in [
        (vllm_version_is, case["is"]),
        (vllm_version_matches, case["matches"]),
    ]:
        if answer == "unknown":
            with pytest.raises(UnknownVersionError):
                check(argument)
        else:
            assert check(argument) is answer


@pytest.mark.parametrize(
    ("version", "cause"),
    [(None, "not installed"), ("dev", "never built"), ("0.1.dev1+g4a6a", "git fetch --tags")],
)
def test_an_unknown_version_says_why_and_how_to_mend_it(install, version, cause):
    if version:
        install(version)
    with pytest.raises(UnknownVersionError, match=f"{cause}.*VLLM_VERSION"):
        vllm_version()


def test_a_bare_folder_named_vllm_is_not_an_installation(write_modules):
    write_modules({"vllm/README.md": ""})
    with pytest.raises(UnknownVersionError, match="not installed"):
        vllm_version()


def test_the_distribution_may_have_any_name_but_must_own_the_package(write_modules):
    write_modules(
        {
            "vllm/__init__.py": NEVER_IMPORT,
            "vllm_tpu-0.13.2.dist-info/METADATA": "Name: vllm-tpu\nVersion: 0.13.2",
            "vllm_tpu-0.13.2.dist-info/RECORD": "vllm/__init__.py,,",
            "vllm-0.9.0.dist-info/METADATA": "Name: vllm\nVersion: 0.9.0",
            "vllm-0.9.0.dist-info/RECORD": "elsewhere/vllm/__init__.py,,",
        }
    )
    assert vllm_version() == Version("0.13.2")


def test_a_version_file_as_windows_saves_it(install):
    path = install("0.19.1") / "vllm/_version.py"
    path.write_bytes(b'\xef\xbb\xbf# \xc3\xa9\r\n__version__: str = "0.20.1+cpu"\r\n')
    assert str(vllm_version()) == "0.20.1"


def test_a_broken_version_file_is_named(install):
    (install("0.19.1") / "vllm/_version.py").write_text("__version__ = (")
    with pytest.raises(UnknownVersionError, match=r"_version\.py"):
        vllm_version()


def test_a_loaded_vllm_is_the_one_described(install, monkeypatch):
    install("0.19.1")
    monkeypatch.setitem(sys.modules, "vllm", types.SimpleNamespace(__version__="0.20.0"))
    assert vllm_version_is("0.20.0")


def test_a_contradicting_override_wins_and_warns_once(install, monkeypatch):
    install("0.19.1")
    monkeypatch.setenv("VLLM_VERSION", "v0.20.0 ")
    with pytest.warns(RuntimeWarning, match=r"contradicts the installed vLLM 0\.19\.1") as caught:
        assert vllm_version_is("0.20.0")
        assert vllm_version_matches(">=0.20")
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("installed", "override"),
    [
        *[(build, "0.19.1") for build in ("dev", "0.1.dev1", "0.19.2.dev4", "0.19.1+empty")],
        ("0.19.1", ""),
        ("0.19.1", " "),
    ],
)
def test_an_override_that_contradicts_no_release_is_quiet(
    install, monkeypatch, installed, override
):
    install(installed)
    monkeypatch.setenv("VLLM_VERSION", override)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert vllm_version_is("0.19.1")


def test_a_malformed_override_is_named(monkeypatch):
    monkeypatch.setenv("VLLM_VERSION", "main")
    with pytest.raises(UnknownVersionError, match="VLLM_VERSION='main'"):
        vllm_version()


def test_what_people_type(install):
    install("0.20.0rc2")
    assert all(map(vllm_version_is, ["v0.20.0", "0.20", " 0.20.0 ", "0.20.0rc1"]))
    assert all(
        map(
            vllm_version_matches,
            [" >= v0.20 , < 0.24 ", ">=0.20 <0.24", "0.20", "0.20.*", "~=0.20.0", "==0.20.0rc2"],
        )
    )


@pytest.mark.parametrize("text", ["", "latest", ">=0.20", "0.20.0.dev1", 0.2, None, ["0.20"]])
def test_what_is_no_release(install, text):
    install("0.20.0")
    with pytest.raises(UsageError):
        vllm_version_is(text)


@pytest.mark.parametrize("text", ["", " , ", "=>0.20", ">=", ">=0.20.*", "new", 0.2, [">1"]])
def test_what_is_no_range(install, text):
    install("0.20.0")
    with pytest.raises(UsageError, match="not a range"):
        vllm_version_matches(text)


def test_require_vllm(install):
    install("0.19.1")
    require_vllm(">=0.19", needed_by="acme")
    with pytest.raises(UnsupportedError, match=r"acme needs vLLM >=0\.20, but .* 0\.19\.1"):
        require_vllm(">=0.20", needed_by="acme")


@pytest.mark.parametrize("spec", [">0.20.0rc1", "!=0.20.0rc1", ">0.20.0.dev0", "<0.20.0.post1"])
def test_a_bound_with_a_suffix_is_not_the_release(install, spec):
    install("0.20.0+cpu")
    assert vllm_version_matches(spec)


@given(
    st.sampled_from(["", "rc1", "rc2", ".post1", ".post2"]),
    st.sampled_from(["<", "<=", ">", ">=", "!="]),
    st.sampled_from(["0.19.1", "0.20.0", "0.20.1"]),
    st.sampled_from([".dev0", "rc1", "rc2", ".post1"]),
)
def test_a_bound_with_a_suffix_follows_pep_440s_order(installed, comparison, release, suffix):
    order = [".dev0", "rc1", "rc2", "", ".post1", ".post2"]
    left, right = ("0.20.0", order.index(installed)), (release, order.index(suffix))
    with mock.patch.dict(os.environ, VLLM_VERSION=f"0.20.0{installed}"):
        forget_version()
        holds = vllm_version_matches(f"{comparison}{release}{suffix}")
    assert holds is eval(f"{left} {comparison} {right}")


releases = st.tuples(st.just(0), st.integers(9, 12), st.integers(0, 2))
suffixes = st.sampled_from(["", "rc1", ".post2", "+cpu", "rc0+a.b", ".dev3", "rc1.dev8+g1rc0"])


@given(releases, suffixes, releases)
def test_checks_agree_with_comparing_tuples(installed, suffix, bound):
    text = ".".join(map(str, bound))
    with mock.patch.dict(os.environ, VLLM_VERSION=".".join(map(str, installed)) + suffix):
        forget_version()
        assert vllm_version_is(text) is (installed == bound and "dev" not in suffix)
        assert vllm_version_matches(f">={text}") is (installed >= bound)
        assert vllm_version_matches(f"<{text}") is (installed < bound)
        assert vllm_version_matches(f">{text}") is (installed > bound)
        assert vllm_version_matches(f"!={text}") is (installed != bound)
