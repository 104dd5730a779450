"""Items, outfits, users and splits, and the ways to make a catalog."""
