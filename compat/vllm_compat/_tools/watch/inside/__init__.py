"""What runs inside a watched process. It imports neither vLLM nor torch."""
