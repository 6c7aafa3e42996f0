"""A worker, the requests that it follows, and what it returns."""
