"""What a plugin gave on one release, kept so that other releases can be held to it."""
