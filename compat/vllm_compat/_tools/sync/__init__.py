"""Keep the code that a project copied from vLLM in step with its original."""
