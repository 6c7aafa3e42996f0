"""What a run's facts come to: its record, its differences from another, and whose code ran."""
