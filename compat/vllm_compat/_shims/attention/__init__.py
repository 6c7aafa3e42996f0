"""Attention backends, their choice and their metadata."""
