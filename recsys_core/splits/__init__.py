"""From a data set to training, validation and test rows, and their encoding."""
