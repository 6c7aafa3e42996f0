"""What run time knows of drift: small tables of where moved names are."""
