"""The drawn sample wardrobe and its simulated users."""
