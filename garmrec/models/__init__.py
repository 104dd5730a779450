"""Networks and losses: tensors in and out, no files."""
