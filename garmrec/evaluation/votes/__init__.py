"""Blind votes: which pairs are shown, what each voter sees, and what the ballots say."""
