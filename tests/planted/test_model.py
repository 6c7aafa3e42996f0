"""A model that agrees with itself can be wrong, and only a record shows that."""

from pebble import RECORD, Pebble


def test_only_a_record_catches_weights_that_load_into_the_wrong_place(tmp_path):
    plugin = Pebble(tmp_path)
    plugin.edit('".k_proj", "k"', '".k_proj", "v"')
    plugin.edit('".v_proj", "v"', '".v_proj", "k"')
    assert plugin.verified("--record", "its-own.json")[0] == 0

    status, results = plugin.verified("--against", RECORD)
    [failure] = [each for each in results.values() if each["status"] == "failed"]
    assert status == 1
    assert "the logit of token" in failure["message"]
