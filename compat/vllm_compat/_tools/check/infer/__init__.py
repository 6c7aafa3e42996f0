"""What the terms of a backend stand for on a release."""
