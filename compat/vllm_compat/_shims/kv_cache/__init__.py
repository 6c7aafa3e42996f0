"""The KV cache: its description, its tensors, and lookups of a prefix."""
