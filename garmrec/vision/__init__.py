"""From photo bytes to a clean garment picture to features."""
