"""The store of runs, and the workers that fill it."""
