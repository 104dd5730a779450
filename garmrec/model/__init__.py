"""One run's parts together, and what they make of a catalog's items and users."""
