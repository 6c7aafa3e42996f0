"""Carry a call's arguments past an override that doesn't know them all.

`sites` reads how an override calls `super()`, and `plan` turns that and the signatures into a
mapping, once. `dispatch` follows the mapping on each call, and `slots` holds the call that
is running.
"""
