"""The judge of edits, which runs a plugin before and after them. See check/test_edit_judge.py."""
