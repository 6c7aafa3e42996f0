import pytest

from made_up import files_of


def events(command, name):
    symbol = command("history", name, "--format", "json").json["symbols"][0]
    return [(each["release"], each["event"], each["changes"]) for each in symbol["events"]]


@pytest.mark.parametrize("name", ["cdiv", "vllm.utils:cdiv", "vllm.utils.math_utils.cdiv"])
def test_a_move(command, name):
    assert events(command, name)[:2] == [("0.10.1.1", "present", []), ("0.11.1", "moved", [])]
    assert "to vllm.utils.math_utils:cdiv" in command("history", name).out


def test_changes_of_signature_and_fields(command):
    assert ("0.24.0", "changed", ["gains throttle_prefills=False"]) in events(
        command, "vllm.v1.core.sched.scheduler:Scheduler.schedule"
    )
    assert ("0.20.0", "changed", ["gains hash_block_size=None before mm_registry"]) in events(
        command, "vllm.v1.core.sched.scheduler:Scheduler"
    )
    assert ("0.34.0", "changed", ["gains num_kv_blocks=None"]) in events(
        command, "CompilationTimes"
    )
    moe = events(command, "FusedMoE")
    assert ("0.24.0", "changed", ["was a class, is a function"]) in moe
    assert ("0.27.0", "renamed") in [event[:2] for event in moe]


def test_namesakes_have_separate_histories(command, index):
    symbols = command("history", "rejection_sample", "--format", "json").json["symbols"]
    last = {each["address"]: each["releases"][-1] for each in symbols}
    assert last["vllm.v1.sample.rejection_sampler:rejection_sample"] == "0.33.0"
    assert index.releases[-1] in last.values()


@pytest.mark.parametrize(
    ("typo", "meant"),
    [("AtentionBackend", "AttentionBackend"), ("AsyncLLM.genrate", "AsyncLLM.generate")],
)
def test_a_typo_gets_suggestions(command, typo, meant):
    result = command("history", typo)
    assert result.status == 2
    assert f"Did you mean {meant}" in result.err


def differences(command, *arguments):
    found = command("diff", *arguments, "--format", "json").json["differences"]
    return {each["address"]: each for each in found}


def test_diff_in_both_directions(command):
    forward = differences(command, "0.11.0", "v0.35", "vllm.utils")["vllm.utils:cdiv"]
    assert (forward["change"], forward["new_address"]) == ("moved", "vllm.utils.math_utils:cdiv")
    backward = differences(command, "0.35.0", "0.11.0", "utils.math_utils:cdiv")
    assert [each["new_address"] for each in backward.values()] == ["vllm.utils:cdiv"]
    moe = differences(command, "0.19.1", "0.20.0", "vllm.model_executor.layers.fused_moe")
    assert moe["vllm.model_executor.layers.fused_moe.shared_fused_moe"]["change"] == "removed"
    assert differences(command, "0.20.0", "0.20.0", "vllm.config") == {}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["0.19.1", "0.99"], "vllm-compat index add 0.99"),
        (["0.19.1", "0.20.0", "vllm.nothing"], "defines nothing"),
        (["0.19.1", "no/such/folder"], "no vllm/__init__.py"),
        (["0.19.1", "installed"], "not installed"),
    ],
)
def test_diff_refuses_in_one_line(command, arguments, cause):
    result = command("diff", *arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


def test_source_trees_are_queried_like_releases(command, tmp_path, small_package_data):
    def check_out(source):
        for name, data in files_of({"a.py": "", "b.py": source}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(data)

    check_out("def f(x, y): ...")
    moved = differences(command, "1.0", tmp_path)["vllm.a:f"]
    assert (moved["new_address"], moved["changes"]) == ("vllm.b:f", ["gains y"])
    assert "source    moved" in command("history", "f", "--vllm-source", tmp_path / "vllm").out
    check_out("")
    assert differences(command, "1.0", tmp_path)["vllm.a:f"]["change"] == "removed"
    check_out("def broken(")
    assert "Can't parse vllm/b.py" in command("diff", "1.0", tmp_path).err


def test_a_later_alias_is_not_a_second_life(command):
    symbols = command("history", "RMSNorm.forward_native", "--format", "json").json["symbols"]
    addresses = [each["address"] for each in symbols]
    assert addresses.count("vllm.model_executor.layers.layernorm:RMSNorm.forward_native") == 1


@pytest.mark.parametrize(
    ("new", "old", "address", "module_before"),
    [
        (
            *("0.11.1", "0.11.0", "vllm.v1.executor.uniproc_executor:UniProcExecutor"),
            "vllm.v1.executor.abstract",
        ),
        (
            *("0.11.1", "0.11.0", "vllm.v1.executor.ray_executor:RayDistributedExecutor"),
            "vllm.v1.executor.ray_distributed_executor",
        ),
    ],
)
def test_of_two_that_became_one_only_a_v1_definition_goes_back_to_v1(
    command, new, old, address, module_before
):
    moved = differences(command, new, old, address)[address]
    assert moved["new_address"].partition(":")[0] == module_before
