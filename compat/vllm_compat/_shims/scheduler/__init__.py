"""A scheduler, and the steps that it sends."""
