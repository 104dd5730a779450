"""Matrix factorization, which reorders the memory network's bottoms for a user."""
