"""The methods that are not trained here, and the one way to open any method."""
