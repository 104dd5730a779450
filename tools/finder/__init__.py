"""Training of the shipped garment finder and of `looks_like`."""
