"""Patches of vLLM's functions, which land when their module is imported."""
