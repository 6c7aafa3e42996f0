"""What the watched processes and the one that reads their facts both know."""
