"""Where moved names are."""
