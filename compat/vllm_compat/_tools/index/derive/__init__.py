"""What follows from several releases: moves, successors and the run time's tables."""
