"""Start, watch, cancel and resume runs."""
