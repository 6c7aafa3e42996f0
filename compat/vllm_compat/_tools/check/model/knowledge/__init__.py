"""What the checker knows of Python, of other libraries, and of the habits of vLLM."""
