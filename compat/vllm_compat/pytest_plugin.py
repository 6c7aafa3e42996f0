"""The pytest plugin. It does nothing until a test asks, and never imports vLLM.

pytest loads it by itself, and `-p no:vllm_compat` turns it off. The report's header gains vLLM's
release.

`--vllm-record FILE` keeps what vLLM does with your code while the tests run. On another release,
`--vllm-against FILE` tells what it does otherwise.

Use `@pytest.mark.vllm(when)` in place of `skipif` on a version. It runs a test only where the range
or `Gate` holds, and otherwise skips it with the reason.

Use the fixture `restore_vllm` in a test that patches or registers. After the test, it takes back
what that did through `PatchSet`, `register_ops`, `register_lora_classes`,
`replace_rejection_sample`, `set_model_runner_policy` and `accept_unknown`.

    @pytest.mark.vllm(">=0.11")
    def test_the_patches_fit(restore_vllm):
        patches.apply()
        assert all(each.state in ("applied", "waiting", "skipped") for each in patches.status())
"""

import sys
import warnings
from collections.abc import Iterator
from typing import Any

import pytest

import vllm_compat


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("vllm-compat").addoption
    add("--vllm-record", metavar="FILE", help="keep what vLLM does with your code in these tests")
    add("--vllm-against", metavar="FILE", help="tell what vLLM does otherwise than in that record")
    add(
        "--vllm-package",
        metavar="NAME",
        action="append",
        default=[],
        help="a package or file to watch (default: those of the project's vLLM entry points)",
    )


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest.py may import the code that is to be watched."""
    given = early_config.known_args_namespace
    if given.vllm_record or given.vllm_against:
        from ._tools.watch.in_pytest import Options, watch_tests

        options = Options(
            record=given.vllm_record, against=given.vllm_against, packages=given.vllm_package
        )
        watch_tests(early_config, options)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "vllm(when): run only where a vLLM range or a gate holds")
    is_asked_to_watch = config.getoption("vllm_record") or config.getoption("vllm_against")
    if is_asked_to_watch and not config.pluginmanager.has_plugin("vllm_compat_watch"):
        raise pytest.UsageError(
            "A conftest.py loads vllm-compat's plugin too late to watch. "
            "Pass -p vllm_compat.pytest_plugin."
        )


def pytest_report_header() -> str | None:
    """It leaves no version in the cache, since a test may yet set VLLM_VERSION."""
    from ._core.detection import detect_version, package_directory
    from ._core.releases import without_suffixes

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            version = without_suffixes(detect_version())
        except vllm_compat.CompatError as error:
            return f"vllm: version unknown. {error}" if package_directory() else None
    return ". ".join([f"vllm: {version}", *(str(each.message) for each in caught)])


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    """It runs just before pytest reads `skip`, `skipif` and `xfail`, and leaves the skip to it."""
    try:
        why_not = _why_not(item)
    except Exception:
        return  # the next hook raises it, unless pytest skips the test for another reason
    if why_not:
        item.add_marker(pytest.mark.skipif(True, reason=why_not))


@pytest.hookimpl(specname="pytest_runtest_setup")
def pytest_runtest_setup_of_unskipped(item: pytest.Item) -> None:
    if why_not := _why_not(item):  # as under `-p no:skipping`
        pytest.skip(why_not)


def _why_not(item: pytest.Item) -> str | None:
    for marker in item.iter_markers("vllm"):
        from ._core.gates import as_gate

        for condition in _conditions(marker):
            if why_not := as_gate(condition).why_not():
                return why_not
    return None


def _conditions(marker: pytest.Mark) -> list[Any]:
    """None for a project's own marker of this name, such as `vllm(model="llama")`."""
    conditions = list(marker.args)
    for name, value in marker.kwargs.items():
        is_range = isinstance(value, str) and value.lstrip().startswith(tuple("<>=!~"))
        if name == "when" or is_range or isinstance(value, vllm_compat.Gate):
            conditions.append(value)
    return conditions


@pytest.fixture
def restore_vllm() -> Iterator[None]:
    """After the test, take back the patches and registrations that it made through vllm-compat."""
    from ._core.journal import undoing

    had_plugins = getattr(sys.modules.get("vllm.plugins"), "plugins_loaded", False)
    with undoing():
        yield
    if not had_plugins and "vllm.plugins" in sys.modules:
        # vLLM runs its plugins once, and their work is now undone. The next engine needs it.
        vars(sys.modules["vllm.plugins"])["plugins_loaded"] = False
