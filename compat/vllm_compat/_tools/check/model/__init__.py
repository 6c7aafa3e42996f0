"""The records in which a backend's code is described. None depends on a release."""
