"""Held-out cases, metrics, comparisons, sweeps and votes."""
