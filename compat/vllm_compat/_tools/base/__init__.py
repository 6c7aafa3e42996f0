"""What every tool may use. It knows nothing of vLLM."""
