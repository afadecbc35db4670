"""What the source stores: a mark for each file, and one offset for all."""
