"""A verification as the JSON that `verify` prints and stores."""

import dataclasses
from typing import Any

from ..._core.errors import UnknownVersionError
from ..._core.version import vllm_version
from ..check.report.as_json import finding_as_json
from .explaining import Explainer
from .records import FAILED
from .results import Result, Verification
from .settings import VerifySettings
from .stored import FORMAT


def as_json(
    verification: Verification, settings: VerifySettings, explainer: Explainer
) -> dict[str, Any]:
    traits = verification.traits
    dtype = traits.dtype if traits else settings.dtype
    try:
        version = str(vllm_version())
    except UnknownVersionError:
        version = None
    return {
        "format": FORMAT,
        "vllm": version,
        "platform": traits.platform if traits else None,
        "model": settings.model,
        "dtype": dtype,
        "tolerance": settings.chosen_tolerance,
        "reference": "own" if verification.is_judged_by_itself else "transformers",
        "passed": verification.is_passed,
        "scenarios": [_result_as_json(each, explainer) for each in verification.results],
        **verification.watched.as_json(),
    }


def _result_as_json(result: Result, explainer: Explainer) -> dict[str, object]:
    explain = explainer.explain if result.status == FAILED else explainer.place
    explanation = explain(result.error)
    place = None
    if explanation.frame:
        place = {**vars(explanation.frame), "in_backend": explanation.is_in_the_backend}
    return {
        "name": result.name,
        "status": result.status,
        "message": result.account,
        "seconds": round(result.seconds, 1),
        "wrong_token": result.wrong_token and dataclasses.asdict(result.wrong_token),
        "place": place,
        "findings": [finding_as_json(explainer.checker.index, e) for e in explanation.findings],
    }
