"""Columns of cells to ids, numbers, times and kinds of event."""
