"""Click tables."""
