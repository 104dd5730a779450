"""What a model makes of a catalog's items and users. Training and answering share it."""
