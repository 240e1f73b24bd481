"""Grids, tuning and `auto`: policies that propose trials to one loop."""
