"""What several built-in models share, and what is too long for a model's own file."""
