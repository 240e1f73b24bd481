"""Guided experiments: each a question, a list of runs and a reading of their results."""
