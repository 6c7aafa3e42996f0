"""From the rules' answers to what a user is told."""
