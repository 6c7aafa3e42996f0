"""What a call runs, and what the bridges do with its arguments."""
