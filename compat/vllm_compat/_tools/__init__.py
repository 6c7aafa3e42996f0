"""The commands and what they read. A serving process loads none of this."""
