"""On which releases a condition holds and a statement runs."""
