"""Exact remedies, and the edits that make them. docs/checker-internals.md has the recipe."""
