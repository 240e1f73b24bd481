"""Metrics, their intervals, and the verdict drawn from them."""
