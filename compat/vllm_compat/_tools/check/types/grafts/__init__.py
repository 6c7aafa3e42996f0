"""What the backend copies, mixes or binds into vLLM's classes, modules and objects."""
