"""`recsys serve`: HTTP answers from a model file, with no store and no Streamlit."""
