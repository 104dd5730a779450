"""Nearest neighbours and exact outfit search."""
