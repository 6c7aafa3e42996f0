"""What all subjects share: how a shim is declared, and how it refuses what it doesn't know."""
