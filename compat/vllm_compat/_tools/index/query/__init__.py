"""Questions about the releases in an index."""
