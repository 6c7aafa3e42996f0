"""The index's files, and all their releases read as one."""
