"""The recsys command."""
