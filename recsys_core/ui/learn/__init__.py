"""The Learn page's widgets."""
