"""Each release's API as data: extract it, store it, query it."""
