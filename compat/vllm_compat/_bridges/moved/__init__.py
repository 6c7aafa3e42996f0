"""The generated table behind `vllm_compat.moves`, and the stubs that give its types."""
