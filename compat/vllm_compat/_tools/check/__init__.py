"""The static checker: read what a backend uses, and hold it against each release."""
