"""What a platform's hooks set in vLLM's config."""
