"""Widgets that pages share: the package's only Streamlit code."""
