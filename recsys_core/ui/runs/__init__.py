"""The Runs page's widgets."""
