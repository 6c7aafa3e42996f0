import contextlib
import importlib
import inspect
import os
import types

import pytest
import torch
from torch.testing import assert_close
from vllm.config import set_current_vllm_config
from vllm.v1.worker.worker_base import WorkerBase

from support import plugins
from support.comparison import compares
from support.engine import make_config
from support.first_use import first_use
from support.rejection import DRAFT_ROWS, LOGITS, RESULT, sample
from support.releases import release_in
from vllm_compat import UnsupportedError, UsageError, replace_rejection_sample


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


@compares("rejection_sample", "speculative decoding", "model runner V1", releases="<0.34")
@pytest.mark.parametrize("is_greedy", [True, False])
def test_it_gets_each_argument_that_vllms_function_would(is_greedy):
    module = importlib.import_module("vllm.v1.sample.rejection_sampler")
    original, calls = module.rejection_sample, []
    signature = inspect.signature(original)

    def recorder(*args, **kwargs):
        calls.append(signature.bind(*args, **kwargs).arguments)
        return RESULT

    recorder.__signature__ = signature
    module.rejection_sample = recorder
    torch.manual_seed(0)  # for the bonus tokens
    sample(is_greedy=is_greedy)
    module.rejection_sample = original
    replace_rejection_sample(recorder)
    torch.manual_seed(0)  # for the bonus tokens
    sample(is_greedy=is_greedy)

    vllms, ours = calls
    if is_greedy and release_in("==0.11.0"):  # it passes logits under that name
        vllms["target_probs"] = vllms["target_probs"].softmax(-1)
    assert ours.pop("sampling_metadata").all_greedy == vllms.pop("sampling_metadata").all_greedy
    for name, value in vllms.items():
        assert_close(ours[name], value, rtol=0, atol=0)


def speculative_config(models, *, is_v2):
    import torch_backend.platform

    torch_backend.platform.check_config = lambda config: None
    plugins.pretend_triton()
    plugins.set_policy(
        architectures="LlamaForCausalLM", speculative_methods=["eagle"] if is_v2 else []
    )
    draft = {"method": "eagle", "model": models.path("llama"), "num_speculative_tokens": 1}
    return make_config(models.path("llama"), speculative_config=draft)


def start_worker(config):
    return WorkerBase(config, local_rank=0, rank=0, distributed_init_method="")


def mine(target_logits):
    return RESULT


@compares("rejection_sample", "model runner V2", releases=">=0.12", refused=">=0.12")
@pytest.mark.parametrize("moment", ["before the config", "before the worker", "in the worker"])
def test_speculative_decoding_on_v2_is_refused_at_start_up(models, moment):
    if moment == "before the config":
        replace_rejection_sample(mine)
    config = speculative_config(models, is_v2=True)
    if moment == "before the worker":
        replace_rejection_sample(mine)
        start_worker(config)
    if moment == "in the worker":
        with set_current_vllm_config(config):
            replace_rejection_sample(mine)


@pytest.mark.parametrize("is_v2", [False, True])
def test_v1_starts_and_so_does_v2_if_allowed(models, is_v2):
    replace_rejection_sample(mine, when="<0.34", allow_v2=is_v2)
    config = speculative_config(models, is_v2=is_v2)
    assert start_worker(config).vllm_config is config


def test_v2_starts_without_speculative_decoding(models):
    os.environ["VLLM_USE_V2_MODEL_RUNNER"] = "1"
    plugins.pretend_triton()
    replace_rejection_sample(mine, when="<0.34")
    config = make_config(models.path("llama"))
    assert start_worker(config).vllm_config is config


@first_use
def replace_it(core):
    with contextlib.suppress(UnsupportedError):
        replace_rejection_sample(lambda target_logits: None)
