"""A trained model in the user's own ids."""
