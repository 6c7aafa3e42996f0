"""The checker's outcome in each format. Each file has a function `show`."""
