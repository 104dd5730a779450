"""A trainer for each model, on one shared loop."""
