"""`verify` catches a sliding window that is slightly wrong."""

from planted_faults import Fault

TOO_WIDE = Fault(
    "the window is a token too wide, but only within a prompt's chunk",
    "sliding-window",
    "attention.py",
    "distance < self.window",
    "distance <= self.window",
)


def test_a_window_that_is_a_token_too_wide_is_caught(tmp_path):
    status, results = TOO_WIDE.verified(tmp_path)
    caught = results[TOO_WIDE.scenario]
    assert (status, caught["status"], results["basic"]["status"]) == (1, "failed", "passed")
    assert TOO_WIDE.told in caught["message"]
