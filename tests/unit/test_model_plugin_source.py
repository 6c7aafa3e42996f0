"""The example model plugin breaks on later releases, and `check --fix` alone mends it."""

from pebble import Pebble


def test_one_fix_takes_it_from_its_own_release_to_a_range(command, tmp_path):
    folder = Pebble(tmp_path).folder
    assert command("check", folder, "--vllm", "0.20.0").status == 0
    assert command("check", folder, "--vllm", ">=0.19").status == 1
    command("check", folder, "--vllm", ">=0.19", "--fix")
    assert command("check", folder, "--vllm", ">=0.19").status == 0
