"""The generated stubs that give the types of `vllm_compat.moves`."""
