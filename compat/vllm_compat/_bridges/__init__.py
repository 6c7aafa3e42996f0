"""What run time knows of drift: tables of where names went, and the adapters that read them."""
