"""What a term stands for on a release."""
