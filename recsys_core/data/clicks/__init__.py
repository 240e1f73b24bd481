"""Click tables: a label and fields, with no user or item."""
