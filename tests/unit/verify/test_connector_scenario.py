"""The settings that a KV connector gets, and the scenario's verdicts on a made-up engine."""

from types import SimpleNamespace

import pytest

from vllm_compat._tools.verify.scenarios.connector import KV_CONNECTOR
from vllm_compat._tools.verify.settings import VerifySettings
from vllm_compat._tools.verify.steps import Share, Trace
from vllm_compat._tools.verify.stores import needs_fresh_prompts, with_scratch


def with_config(**config):
    return VerifySettings(engine_args={"kv_transfer_config": config} if config else {})


def test_the_placeholder_is_filled_at_any_depth(tmp_path):
    folder = tmp_path / "new"
    assert (with_scratch({"a": ["{other}", 1]}, folder), folder.exists()) == (
        {"a": ["{other}", 1]},
        False,
    )
    filled = with_scratch({"a": [{"b": "file://{scratch}/kv"}]}, folder)
    assert (filled, folder.is_dir()) == ({"a": [{"b": f"file://{folder}/kv"}]}, True)


def test_prompts_are_fresh_only_if_the_store_may_be_old():
    assert needs_fresh_prompts(with_config(extra={"folder": "store"}))
    assert not needs_fresh_prompts(with_config(extra={"folder": "{scratch}"}))
    assert not needs_fresh_prompts(with_config())


def test_a_connector_of_one_role_is_given_both():
    situation = SimpleNamespace(settings=with_config(kv_role="kv_producer", kv_connector="A"))
    expected = {"kv_transfer_config": {"kv_role": "kv_both", "kv_connector": "A"}}
    assert KV_CONNECTOR.setup(situation).arguments == expected


class Engine:
    """A hit is the leading blocks whose keys are in the store."""

    def __init__(self, folder, store, key):
        self.launch = SimpleNamespace(folder=folder, vocabulary_size=256, settings=with_config(a=1))
        self.store, self.key, self.steps = store, key, []

    def fitted(self, length):
        return length

    def shut_down(self):
        pass

    def generate(self, *requests):
        for each in requests:
            length = len(each.prompt)
            keys = [self.key(each.prompt, end) for end in range(16, length, 16)]
            start = 16 * [*(key in self.store for key in keys), False].index(False)
            self.store.update(keys)
            self.steps.append([Share(request="", prompt_length=length, start=start, count=1)])
        return []

    def traces(self):
        return [Trace(pid=0, is_fork=True, steps=self.steps, finished=set())]


def chained(prompt, end):
    return tuple(prompt[:end])


def unchained(prompt, end):
    return tuple(prompt[end - 16 : end])


@pytest.mark.parametrize(
    ("first_folder", "key", "status", "told"),
    [
        ("this run", chained, "passed", "loaded 400 of"),
        ("an earlier run", chained, "failed", "got no hit"),
        ("this run", unchained, "failed", "had been seen"),
    ],
)
def test_only_a_true_hit_from_this_run_passes(first_folder, key, status, told):
    store = set()
    KV_CONNECTOR.before(Engine(first_folder, store, key))
    evidence = KV_CONNECTOR.run(Engine("this run", store, key))
    assert (evidence.status, told in evidence.account) == (status, True)
