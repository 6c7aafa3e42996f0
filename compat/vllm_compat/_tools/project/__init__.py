"""A user's project: its files, its settings, its range of vLLM and its test environments."""
