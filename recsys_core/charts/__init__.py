"""Plotly figures and HTML built from stored runs."""
