"""Which models there are, their defaults, and the check that each must pass."""
