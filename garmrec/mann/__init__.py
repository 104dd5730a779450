"""The memory network of *Garment Recommendation with Memory Augmented Neural Networks*."""
