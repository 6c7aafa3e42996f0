"""The shims, in a folder for each subject, with its `specs.py` beside their code."""
