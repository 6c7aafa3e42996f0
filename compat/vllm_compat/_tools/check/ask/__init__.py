"""What a rule asks about a backend, and the records in which it answers."""
