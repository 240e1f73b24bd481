"""A comparison on one page, for someone who reads no more. A file for each of its parts."""
