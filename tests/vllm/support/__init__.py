"""What the tests share, and the classes that engine processes import by name."""
