"""The nightly job: from a model file and a newer export to the model that replaces it."""
