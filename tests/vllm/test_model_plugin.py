"""The example model plugin, once mended, gives what a stored record of its own release has."""

from pebble import RECORD, Pebble

from support.releases import release_in

if release_in(">=0.19"):  # the range that the guide takes it to

    def test_it_is_held_to_its_record(tmp_path):
        plugin = Pebble(tmp_path)
        assert plugin.run("check", ".", "--fix", "--vllm", ">=0.19").returncode == 0
        status, results = plugin.verified("--against", RECORD)
        assert status == 0
        assert {each["status"] for each in results.values()} == {"passed"}
