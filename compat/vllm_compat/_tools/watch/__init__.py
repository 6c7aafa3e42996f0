"""Watch a plugin's code in each process of a run, and compare two runs."""
