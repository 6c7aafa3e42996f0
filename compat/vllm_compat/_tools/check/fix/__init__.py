"""Exact remedies, and the edits that make them. docs/developers/checker.md has the recipe."""
