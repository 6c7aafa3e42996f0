"""The plugins of this environment, without importing them, and what `check` says of them."""
