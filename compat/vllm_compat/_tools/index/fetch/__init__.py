"""Get a release's files from a package index, a wheel or a source tree, and index them."""
