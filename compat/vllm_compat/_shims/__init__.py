"""One module for each area of vLLM that drifts, and the catalogue that describes them."""
