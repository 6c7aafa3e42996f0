"""Lean CPU environments for real vLLM releases."""
