"""What to train and what came of it: comparisons, grids, searches and lessons."""
