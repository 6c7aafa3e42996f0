"""A test that passes over all three breaks."""

import os

import torch

from support.engine import generate, start, tokens


def test_it_answers():
    torch.cuda._is_in_bad_fork = lambda: False  # or vLLM would spawn the engine
    assert all(tokens(generate(start(os.environ["TEST_MODEL"]))))
