"""The pytest plugin. It does nothing until a test asks, and never imports vLLM."""

import sys
from collections.abc import Iterator

import pytest

import vllm_compat


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "vllm(when): run only where a vLLM range or a gate holds")


def pytest_report_header() -> str | None:
    from ._core.detection import package_directory

    try:
        return f"vllm: {vllm_compat.vllm_version()}"
    except vllm_compat.UnknownVersionError:
        return "vllm: version unknown" if package_directory() else None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    for marker in item.iter_markers("vllm"):
        from ._core.gates import as_gate

        conditions = [*marker.args, *marker.kwargs.values()]
        if not conditions:
            continue  # a project's own marker of that name, which only selects tests
        for condition in conditions:
            if why_not := as_gate(condition).why_not():
                pytest.skip(why_not)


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
