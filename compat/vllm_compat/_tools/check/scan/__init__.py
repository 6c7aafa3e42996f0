"""Read a module once, into facts that depend on no release."""
