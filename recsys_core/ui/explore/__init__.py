"""The Explore page's widgets."""
