"""Faults that only pooling shows: in a backend, and in what a pooling model computes."""

import json
import shutil

from planted_faults import EXAMPLE, Fault
from running import rewrite, verify

IN_A_BATCH = Fault(
    "in a batch, each prompt is pooled from the row before its last",
    "pooling",
    "pooling.py",
    "hidden_states=self.hidden",
    "hidden_states=self.hidden.roll(int(len(self.requests) > 1), 0)",
)
ENCODER = {
    "architectures": ["BertModel"],
    "model_type": "bert",
    "hidden_size": 128,
    "intermediate_size": 128,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "vocab_size": 256,
    "max_position_embeddings": 512,
}


def test_the_scenario_catches_a_row_of_another_token(tmp_path):
    status, results = IN_A_BATCH.verified(tmp_path)
    assert (status, results["basic"]["status"]) == (1, "passed")
    assert "aren't those of transformers" in results["pooling"]["message"]


def test_a_record_catches_an_encoder_that_sees_only_earlier_tokens(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(ENCODER), "utf-8")

    def results(*flags):
        return verify(tmp_path, "--model", "config.json", *flags).report["scenarios"]

    [basic] = results("--record", "record.json")
    assert basic["status"] == "passed", basic["message"]

    attention = shutil.copytree(EXAMPLE, tmp_path / EXAMPLE.name) / "attention.py"
    right = "self.attend(query, key, value, visible)"
    rewrite(attention, right, right.replace("visible", "visible.tril()"))
    basic, named = results("--against", "record.json", "--scenario", "logprobs")
    assert (basic["status"], named["status"]) == ("failed", "refused")
    assert "aren't those of the record" in basic["message"]
