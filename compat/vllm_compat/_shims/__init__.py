"""A folder for each shim, with its spec beside its code."""
