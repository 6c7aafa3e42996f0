import dataclasses
import importlib
import types

import pytest
import torch
from torch.testing import assert_close

from support.releases import release_in
from vllm_compat import UnsupportedError, UsageError, replace_rejection_sample

LOGITS = torch.randn(5, 12, generator=torch.Generator().manual_seed(0))
DRAFT_ROWS, BONUS_ROWS = [0, 1, 3], [2, 4]
RESULT = torch.tensor([[1, 2, 3], [4, 5, -1]], dtype=torch.int32)


def sample(*, is_greedy, **options):
    """Two requests with two drafts and one, through vLLM's own sampler."""
    from vllm.v1.sample.logits_processor import LogitsProcessors
    from vllm.v1.sample.metadata import SamplingMetadata
    from vllm.v1.sample.sampler import Sampler
    from vllm.v1.spec_decode.metadata import SpecDecodeMetadata

    module = importlib.import_module("vllm.v1.sample.rejection_sampler")
    # In place of a Triton kernel.
    module.expand_batch_to_tokens = lambda x, *_, **__: x.repeat_interleave(torch.tensor([2, 1]))
    drafts = SpecDecodeMetadata.make_dummy([[1, 2], [4]], torch.device("cpu"))
    drafts.target_logits_indices = torch.tensor(DRAFT_ROWS)
    drafts.bonus_logits_indices = torch.tensor(BONUS_ROWS)
    required = [f for f in dataclasses.fields(SamplingMetadata) if f.default is dataclasses.MISSING]
    settings = {
        **dict.fromkeys(field.name for field in required),
        "temperature": None if is_greedy else torch.tensor([0.5, 2.0]),
        "top_k": None if is_greedy else torch.tensor([3, 5]),
        "all_greedy": is_greedy,
        "all_random": not is_greedy,
        "no_penalties": True,
        "generators": {},
        "output_token_ids": [[], []],
        "logitsprocs": LogitsProcessors(),
    }
    metadata = SamplingMetadata(**settings)
    if release_in("==0.11.0"):
        bonus = torch.zeros(2, 1, dtype=torch.int32)
        return module.RejectionSampler()(drafts, None, LOGITS[DRAFT_ROWS], bonus, metadata)
    sampler = module.RejectionSampler(Sampler())
    vars(sampler).update(options)
    return sampler(drafts, None, LOGITS.clone(), metadata).sampled_token_ids


def expected_logits(is_greedy):
    logits = LOGITS[DRAFT_ROWS]
    if not is_greedy:
        logits = logits / torch.tensor([[0.5], [0.5], [2.0]])
        for row, k in zip(logits, (3, 3, 5), strict=True):
            row[row < row.topk(k).values[-1]] = -torch.inf
    return logits


def install(function):
    """False where vLLM no longer has the function, once the error has been checked."""
    if release_in(">=0.34"):
        with pytest.raises(
            UnsupportedError, match=r"gpu\.spec_decode\.rejection_sampler:Rejection"
        ):
            replace_rejection_sample(function)
        replace_rejection_sample(function, when="<0.34")
        assert importlib.import_module("vllm.v1.worker.gpu.spec_decode.rejection_sampler")
        return False
    replace_rejection_sample(function)
    replace_rejection_sample(function)
    return True


@pytest.mark.parametrize("is_greedy", [True, False])
@pytest.mark.parametrize("quantity", ["probs", "logits"])
def test_it_gets_the_quantity_that_it_asks_for(quantity, is_greedy):
    seen = types.SimpleNamespace()

    def probs(draft_token_ids, target_probs, *, use_fp64_gumbel=False):
        seen.drafts, seen.probs = draft_token_ids, target_probs
        return RESULT

    def logits(target_logits, draft_token_ids):
        seen.drafts, seen.logits = draft_token_ids, target_logits
        return RESULT

    if not install(probs if quantity == "probs" else logits):
        return
    assert torch.equal(sample(is_greedy=is_greedy), RESULT)
    assert seen.drafts.tolist() == [1, 2, 4]
    if quantity == "probs":
        assert_close(seen.probs, expected_logits(is_greedy).softmax(-1))
    else:
        assert_close(seen.logits.log_softmax(-1), expected_logits(is_greedy).log_softmax(-1))


def test_an_undeclared_option_raises_once_it_is_turned_on():
    if not install(lambda target_logits, **_: RESULT):
        return
    assert torch.equal(sample(is_greedy=True), RESULT)
    if release_in(">=0.20"):
        with pytest.raises(UnsupportedError, match="synthetic_mode is turned on"):
            sample(is_greedy=True, synthetic_mode=True, synthetic_conditional_rates=torch.ones(2))
    with pytest.raises(UsageError, match="either target_probs or target_logits"):
        replace_rejection_sample(lambda draft_token_ids: RESULT)


def test_a_declared_option_arrives():
    if install(lambda target_logits, synthetic_mode=False: RESULT * synthetic_mode):
        output = sample(is_greedy=True, synthetic_mode=True)
        assert torch.equal(output, RESULT * release_in(">=0.20"))
