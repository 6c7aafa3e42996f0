"""Commands and their output formats."""
