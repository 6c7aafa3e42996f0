"""Make the bridge table and the table of successors. docs/bridges.md gives the rules."""
