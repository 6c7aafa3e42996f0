"""Prove tool and reasoning parsers through `vllm serve`, whose engine says the sample texts."""
