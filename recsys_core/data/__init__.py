"""Files to a Dataset, a Dataset to a Split, a Split to rows of the embedding table."""
