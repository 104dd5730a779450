"""What all parts' trainers share: the data, one loop, and the order of the stages."""
