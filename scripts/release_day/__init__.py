"""The steps of `add_release.py`, and the list with which it ends."""
