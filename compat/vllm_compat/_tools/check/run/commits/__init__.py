"""Name the commit of vLLM that caused each finding, and each entry of the review list."""
