"""Read facts from Python source, without running it."""
