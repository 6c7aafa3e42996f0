"""Port real plugins with this library's commands, and prove them on several releases of vLLM."""
