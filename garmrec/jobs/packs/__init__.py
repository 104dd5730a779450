"""Move a catalog with its runs, or a run alone, to another workspace as one file."""
