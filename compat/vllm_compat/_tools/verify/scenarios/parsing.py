"""Tool and reasoning parsers, which vLLM runs together in its server."""

from typing import Any

from ...._core.errors import UnknownVersionError
from ...._core.version import vllm_version_matches
from ..parsers.hearing import Spared
from ..parsers.proof import change, proof
from ..records import FAILED, Evidence, Launch
from ..settings import VerifySettings
from .scenario import Scenario, Setup


def _parsers(launch: Launch) -> Evidence:
    from ..parsers.chat import ScriptedChat, takes_a_reasoning_plugin

    parsers = launch.settings.parsers
    if parsers is None:
        return Evidence(FAILED, "It needs the table [tool.vllm-compat.verify.parsers].")
    if parsers.reasoning_parser_plugin and not takes_a_reasoning_plugin():
        account = "This vLLM has no --reasoning-parser-plugin. Register it from an entry point."
        return Evidence(FAILED, account)
    has_tools = parsers.tool_parser is not None
    spared = Spared(
        end=has_tools and _is_before("0.23"),
        handover=has_tools and parsers.reasoning_parser is not None and _is_before("0.22"),
        longer_than=parsers.longest_piece,
    )
    return proof(ScriptedChat(launch, parsers), parsers, spared)


def _is_before(release: str) -> bool:
    try:
        return vllm_version_matches(f"<{release}")
    except UnknownVersionError:
        return False


def _has_parsers(settings: VerifySettings) -> bool:
    return settings.parsers is not None


def _compare(then: Any, now: Any, tolerance: float) -> str | None:
    return change(then, now)


PARSERS = Scenario(
    name="parsers",
    proof="Each named parser finds a call or reasoning in a sample. Every stream gives the message "
    "that the whole text gives",
    run=_parsers,
    # It starts a server of its own, so a parser that raises there can't pass for a refusal.
    setup=Setup(has_engine=False),
    applies=_has_parsers,
    compare=_compare,
)
