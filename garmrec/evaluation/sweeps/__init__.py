"""Sweeps: several models trained and measured the same way."""
