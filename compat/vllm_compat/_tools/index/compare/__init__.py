"""A name's history, and the differences between two releases."""
