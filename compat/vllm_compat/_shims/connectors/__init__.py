"""KV connectors, and a runner's calls to them."""
