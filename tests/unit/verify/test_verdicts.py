"""A record of a model that pooled, and a run in which it gives tokens, or the reverse."""

from types import SimpleNamespace

import pytest

from vllm_compat._tools.verify.gathering import Seen
from vllm_compat._tools.verify.record.scores import Scores
from vllm_compat._tools.verify.records import Evidence, Sample
from vllm_compat._tools.verify.results import Result
from vllm_compat._tools.verify.scenarios import BASIC
from vllm_compat._tools.verify.settings import VerifySettings
from vllm_compat._tools.verify.verdicts import Verdicts

TOKENS = Evidence("passed", "", [Sample(label="short", prompt=[0], tokens=[1], length=1)])
POOLED = Evidence("passed", "", kept={"tasks": {}})


@pytest.mark.parametrize(
    ("evidence", "scores", "kept", "told"),
    [
        (TOKENS, {}, {"basic": POOLED.kept}, "gives tokens here, and pooled on vLLM 0.20.0"),
        (POOLED, {"model": [Scores(2, [{1: 1.0}])]}, {}, "pools here, and gave tokens on"),
    ],
)
def test_a_model_that_pools_on_one_release_only_fails(evidence, scores, kept, told):
    reference = SimpleNamespace(logits=lambda *_: [[0.0, 1.0]])
    shelf = {"llama": SimpleNamespace(reference=reference, vocabulary_size=2)}
    verdicts = Verdicts(
        SimpleNamespace(settings=VerifySettings(), shelf=shelf),
        SimpleNamespace(traits=SimpleNamespace(is_pooling=evidence is POOLED)),
        SimpleNamespace(release="0.20.0", scores=scores, kept=kept),
    )
    passed = Result(name="basic", status="passed", account="")
    seen = Seen(scenario=BASIC, model="llama", evidence=evidence, result=passed)
    result = verdicts.on([seen], is_recording=False)["basic"]
    assert result.status == "failed" and told in result.account
