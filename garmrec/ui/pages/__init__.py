"""A module per page, each with `show()`."""
