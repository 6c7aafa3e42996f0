"""A tiny seeded checkpoint for a model that only its plugin knows, from its `config.json`."""
