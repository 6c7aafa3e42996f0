"""Make the bridge table and the table of successors. docs/developers/tables.md gives the rules."""
