"""Timings beside their baselines. `run.py` runs them all."""
