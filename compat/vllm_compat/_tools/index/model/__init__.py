"""The records in which a release's API is described."""
