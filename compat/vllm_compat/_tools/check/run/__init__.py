"""A whole check, and the passes of `--fix` and `--prune`."""
