"""A conformance suite for the installed backend. docs/prove.md tells how it works."""
