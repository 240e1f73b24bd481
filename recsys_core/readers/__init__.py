"""From a source to a data set."""
