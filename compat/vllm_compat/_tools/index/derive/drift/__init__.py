"""The parameters and members that a release renames, and the successors of what it removes."""
