"""Read a module once, into facts that depend on no release and on no other file."""
