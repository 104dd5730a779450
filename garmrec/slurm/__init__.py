"""What Slurm's own programs say and do. Nothing here needs submitit or `sacct`."""
