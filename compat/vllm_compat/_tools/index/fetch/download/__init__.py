"""What needs the extra `download`. The commands reach it only through `package_index.py`."""
