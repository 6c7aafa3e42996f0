"""A conformance suite for the installed backend. docs/verify.md tells how it works."""
