"""`ngram` and `own-requests` catch their faults, and a sound processor passes."""

import shutil
from pathlib import Path

from planted_faults import Fault
from running import install, rewrite, verify

PLUGIN = Path(__file__).parents[1] / "vllm/support/metronome.py"
SETTINGS = """
[tool.vllm-compat.verify]
requests = [
    { extra_args = { beat = 4, token = 9 } },
    { extra_args = { beat = 3, token = 7 }, temperature = 0.9, max_tokens = 12 },
]
"""
FAULTS = [
    Fault(
        "each draft is verified by the logits of the first",
        "ngram",
        "speculation.py",
        "range(end - 1 - len(request.draft_token_ids), end)",
        "[end - 1 - len(request.draft_token_ids)] * (1 + len(request.draft_token_ids))",
    )
]


def test_ngram_catches_the_wrong_rows_of_logits(tmp_path):
    status, results = FAULTS[0].verified(tmp_path)
    assert (status, results["basic"]["status"]) == (1, "passed")
    assert "should be" in results["ngram"]["message"]


def verified(folder, *flags, change=None):
    """The exit status, and each scenario's result, with the processor installed as a plugin."""
    shutil.copyfile(PLUGIN, folder / "metronome.py")
    if change:
        rewrite(folder / "metronome.py", *change)
    (folder / "pyproject.toml").write_text(SETTINGS)
    install(folder, "metronome", "vllm.logits_processors", metronome="metronome:Metronome")
    done = verify(folder, *flags)
    return done.status, done.results


def test_own_requests_catches_a_processor_that_misses_a_move(tmp_path):
    lost = (
        "self.rows[target] = self.rows.pop(source)",
        "self.rows[target] = self.rows.pop(source)[0], None",
    )
    status, results = verified(tmp_path, "--scenario", "own-requests", change=lost)
    assert (status, results["basic"]["status"]) == (1, "passed")
    assert "has another answer in a batch" in results["own-requests"]["message"]


def test_only_the_record_catches_a_processor_that_counts_otherwise(tmp_path):
    status, results = verified(tmp_path, "--scenario", "own-requests,ngram", "--record", "r.json")
    assert (status, results["own-requests"]["status"]) == (0, "passed")
    assert results["ngram"]["status"] == "refused"

    late = ("len(outputs) % beat == beat - 1", "len(outputs) % beat == 1")
    flags = ("--scenario", "own-requests", "--against", "r.json")
    status, results = verified(tmp_path, *flags, change=late)
    assert (status, results["basic"]["status"]) == (1, "passed")
    assert "another answer than in the record" in results["own-requests"]["message"]
