"""Settings and a split in, progress records and a trained model out."""
